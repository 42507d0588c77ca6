# What builds the conda package and the wheel, the installer that the archive carries for weir
# setup, and the installers that scripts/prove_install.sh tries the wheel with.
name: weir-packaging
channels:
  - conda-forge
  - nodefaults
dependencies:
  - micromamba
  - pip
  - python=3.12
  - rattler-build=0.63
  - uv
  - wheel
