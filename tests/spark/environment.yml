# Spark, for `./dev test spark` and `./dev bench spark`.
name: weir-spark
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openjdk=21
  - pyspark=4.1
  - python=3.12
