"""Just enough of a TDS client, without TLS, to send our own server what no driver would."""

import socket
import struct

from serving import PATIENCE_SECONDS
from tds_server import PASSWORD, USER

# Kinds of message
BATCH, CALL, ATTENTION, BULK_ROWS, TRANSACTION, LOGIN, PRELOGIN = 1, 3, 6, 7, 14, 16, 18

# What a side says of encryption before the login
LOGIN_ONLY, ENCRYPT, CANNOT_ENCRYPT, MUST_ENCRYPT = range(4)

# Tokens of a reply
ERROR, INFO, LOGIN_ACCEPTED, SETTING_CHANGED = 0xAA, 0xAB, 0xAD, 0xE3

HEADER = struct.Struct(">BBH4x")
PACKET_BYTES = 4096
ROOM = PACKET_BYTES - HEADER.size

# Every request opens with the transaction that it belongs to.
NO_TRANSACTION = struct.pack("<IIHQI", 22, 18, 2, 0, 1)


def wide(text):
    return text.encode("utf-16-le")


def packet(kind, body, is_last=True):
    return HEADER.pack(kind, is_last, HEADER.size + len(body)) + body


def login_message(user=USER, password=PASSWORD, database=""):
    scrambled = bytes(((byte << 4 | byte >> 4) & 0xFF) ^ 0xA5 for byte in wide(password))

    # Host, user, password, application, server, extension, library, language and database.
    fields = [b"", wide(user), scrambled, b"", b"", b"", b"", b"", wide(database)]
    places, end = b"", 94
    for field in fields:
        places += struct.pack("<HH", end, len(field) // 2)
        end += len(field)

    start = struct.pack("<III12x4B8x", end, 0x74000004, PACKET_BYTES, 0xE0, 0x03, 0, 0)
    return start + places + bytes(6) + struct.pack("<HH", end, 0) * 3 + bytes(4) + b"".join(fields)


def messages(reply):
    """The tokens with a length that open a reply, as (token, body)."""
    while reply and reply[0] in (ERROR, INFO, LOGIN_ACCEPTED, SETTING_CHANGED):
        end = 3 + int.from_bytes(reply[1:3], "little")
        yield reply[0], reply[3:end]
        reply = reply[end:]


def errors(reply):
    return [int.from_bytes(body[:4], "little") for token, body in messages(reply) if token == ERROR]


def is_accepted(reply):
    return any(token == LOGIN_ACCEPTED for token, _ in messages(reply))


class BareClient:
    def __init__(self, server):
        self.socket = socket.create_connection(("127.0.0.1", server.port), PATIENCE_SECONDS)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send_bytes(self, data):
        """The server is free to hang up part of the way through."""
        try:
            self.socket.sendall(data)
        except ConnectionError:
            pass

    def send(self, kind, body):
        starts = range(0, max(len(body), 1), ROOM)
        self.send_bytes(b"".join(packet(kind, body[i : i + ROOM], i == starts[-1]) for i in starts))

    def _read(self, size):
        data = b""
        try:
            while len(data) < size and (more := self.socket.recv(size - len(data))):
                data += more
        except ConnectionError:
            pass
        return data

    def receive(self):
        """The next message, which is empty if the server has hung up."""
        reply = b""
        while header := self._read(HEADER.size):
            _, status, size = HEADER.unpack(header)
            reply += self._read(size - HEADER.size)
            if status & 1:
                break
        return reply

    def await_hangup(self):
        """Gives the server's last words. It times out if the connection stays open."""
        return b"".join(iter(self.receive, b""))

    def greet(self, encryption=CANNOT_ENCRYPT):
        """Gives what the server says of encryption."""
        options = struct.pack(">BHHBHHB", 0, 11, 6, 1, 17, 1, 0xFF)
        self.send(PRELOGIN, options + bytes([16, 0, 0, 0, 0, 0, encryption]))

        reply = self.receive()
        for option, place, _ in struct.iter_unpack(">BHH", reply[: len(reply) // 5 * 5]):
            if option == 1:
                return reply[place]
        return None

    def try_login(self, **details):
        self.greet()
        self.send(LOGIN, login_message(**details))
        return self.receive()

    def login(self, **details):
        reply = self.try_login(**details)
        assert is_accepted(reply), reply
        return self

    def start(self, sql):
        self.send(BATCH, NO_TRANSACTION + wide(sql))

    def run(self, sql):
        """Runs a batch to its end, and checks that it got there without an error."""
        self.start(f"{sql}; SELECT CONCAT(N'error ', @@ERROR)")
        reply = self.receive()
        assert wide("error 0") in reply, reply
        return reply
