"""What weir tells the process, as notebooks/run.cpp writes it."""

from typing import Any, Literal, TypedDict


class Cell(TypedDict):
    kind: Literal["python", "sql", "shell", "files", "run", "configure"]
    text: str
    number: int
    line: int  # Where its text starts in the file; 0 if the file is JSON.
    title: str
    holds_parameters: bool
    target: str
    arguments: dict[str, Any]


class Notebook(TypedDict):
    name: str
    file: str
    cells: list[Cell]


class Briefing(TypedDict):
    notebook: Notebook
    path: str  # In the service's workspace.
    platform: Literal["databricks", "synapse", "fabric"]
    lakehouse: str  # Fabric's default one. It may be empty.
    lake_file: str
    is_script: bool
    parameters: dict[str, Any]
    arguments: list[str]
    conf: dict[str, Any]
    environment: dict[str, Any]
    repository: str
    about: dict[str, str]
    gateway: dict[str, Any]  # Empty for a notebook that has no Spark.
