# What weir is measured against. ./dev bench creates it.
name: weir-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - luigi=3.8
  - pandas
  - polars=1.44
  - pyarrow
  - python=3.12
  - python-duckdb=1.5.1
