"""Asks weir for what only it knows: other notebooks, secrets, and the network's rules."""

import json
import socket
from typing import Any


class WeirError(Exception):
    """weir has refused something, and says why."""


class Switchboard:
    def __init__(self, address: str) -> None:
        self.address = address

    def ask(self, verb: str, **details: Any) -> Any:
        with socket.socket(socket.AF_UNIX) as weir:
            weir.connect(self.address)
            request = json.dumps({"do": verb, **details}, ensure_ascii=False, default=str)
            weir.sendall(request.encode(errors="replace"))
            weir.shutdown(socket.SHUT_WR)
            answer = json.load(weir.makefile("rb"))
        if "error" in answer:
            raise WeirError(answer["error"])
        return answer["value"]
