# What builds the conda package, and the installer that the archive carries for weir setup.
name: weir-packaging
channels:
  - conda-forge
  - nodefaults
dependencies:
  - micromamba
  - rattler-build=0.63
