"""Runs a Databricks or Synapse notebook, in a process of its own, on weir's warm Spark."""
