# The baseline for a Delta merge. conda-forge's deltalake 1.x appears to be a debug build, and
# Polars refuses an older one, so this cannot be part of environment.yml.
name: weir-deltalake
channels:
  - conda-forge
  - nodefaults
dependencies:
  - deltalake=0.18.2
  - pyarrow
