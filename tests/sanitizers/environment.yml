# Clang with its sanitizers and libFuzzer. The libraries still come from ../../environment.yml.
name: weir-sanitizers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=22.1
  - compiler-rt=22.1
  - llvm-tools=22.1
