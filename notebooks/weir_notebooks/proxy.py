"""A proxy on loopback, by which a notebook's requests follow the `network` rules of weir.yaml.

Code that pays no heed to the proxy variables goes round it: it is no sandbox.
"""

import base64
import contextlib
import http.client
import select
import socket
import sys
import threading
import urllib.parse
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from weir_notebooks.switchboard import Switchboard, WeirError

# These are about one connection, or about a body as it was sent and not as it is passed on.
NOT_PASSED_ON = {
    "connection",
    "content-length",
    "host",
    "keep-alive",
    "proxy-connection",
    "transfer-encoding",
}
MACHINES_OWN = urllib.request.getproxies_environment()


def open_tunnel(address: str) -> socket.socket:
    """Through the machine's own proxy, if it has one."""
    outer = MACHINES_OWN.get("https")
    if not outer or urllib.request.proxy_bypass_environment(address, MACHINES_OWN):  # type: ignore[attr-defined]
        connection = http.client.HTTPConnection(address)
    else:
        url = urllib.parse.urlsplit(outer if "://" in outer else f"//{outer}")
        login, _, host = url.netloc.rpartition("@")
        token = base64.b64encode(urllib.parse.unquote_to_bytes(login)).decode()
        connection = http.client.HTTPConnection(host)
        connection.set_tunnel(
            address, headers={"Proxy-Authorization": f"Basic {token}"} if login else {}
        )
    connection.connect()
    opened: socket.socket = connection.sock
    return opened


def relay(one: socket.socket, other: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while True:
            for source in select.select([one, other], [], [])[0]:
                if not (data := source.recv(1 << 16)):
                    return
                (other if source is one else one).sendall(data)


class Handler(BaseHTTPRequestHandler):
    weir: Switchboard

    def do_CONNECT(self) -> None:
        try:
            self.weir.ask("tunnel", address=self.path)
            server = open_tunnel(self.path)
        except (WeirError, OSError) as fault:
            return self.refuse(fault)
        with server:
            self.send_response_only(200)
            self.end_headers()
            relay(self.connection, server)

    def forward(self) -> None:
        if self.headers["Transfer-Encoding"]:
            return self.refuse(WeirError("weir does not support a request's body in chunks."))
        length = self.headers["Content-Length"]
        body = length and base64.b64encode(self.rfile.read(int(length))).decode()
        sent = {k: v for k, v in self.headers.items() if k.lower() not in NOT_PASSED_ON}
        sent.pop("Accept-Encoding", None)
        try:
            reply = self.weir.ask(
                "http", method=self.command, url=self.path, headers=sent, body=body
            )
        except WeirError as fault:
            return self.refuse(fault)

        content = base64.b64decode(reply["body"])
        self.send_response_only(reply["status"])
        for name, value in reply["headers"]:
            if name.lower() not in NOT_PASSED_ON | {"content-encoding"}:
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = forward

    def refuse(self, fault: Exception) -> None:
        """So that the client raises, and does not take the refusal for the server's own reply.

        It shows a tunnel's status line, and a line that is no status line.
        """
        print(f"weir: {fault}", file=sys.stderr)
        start = "HTTP/1.1 403 " if self.command == "CONNECT" else ""
        line = " ".join(str(fault).split())
        self.wfile.write(f"{start}{line}\r\n\r\n".encode("ascii", "replace"))

    def log_message(self, format: str, *args: Any) -> None:
        """Nothing of the proxy's belongs in a cell's output."""


def start(weir: Switchboard) -> dict[str, str]:
    """Gives the environment variables that send a client to it."""
    Handler.weir = weir
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()

    address = f"http://127.0.0.1:{server.server_port}"
    variables = {"http_proxy": address, "https_proxy": address, "all_proxy": "", "no_proxy": ""}
    return variables | {name.upper(): value for name, value in variables.items()}
