"""Lets hundreds of flows share one application, since each of their own takes long to start.

`serve` is that application. `submit` stands in for spark-submit, and has it run weir's driver.
"""

import runpy
import socket
import sys
from pathlib import Path


def serve(address):
    from pyspark.sql import SparkSession

    SparkSession.builder.getOrCreate()
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        while True:
            with listener.accept()[0] as caller:
                script, folder = caller.recv(4096).decode().split("\n")
                host = runpy.run_path(script)
                host["serve"](host["Host"](), Path(folder))


def submit(address, *arguments):
    with socket.socket(socket.AF_UNIX) as application:
        application.connect(address)
        application.sendall("\n".join(arguments[-2:]).encode())
        application.recv(1)


if __name__ == "__main__":
    {"serve": serve, "submit": submit}[sys.argv[1]](*sys.argv[2:])
