"""Whole conversations in TDS, as a client sends them, for the fuzzer to start from."""

import struct
from collections.abc import Iterator

BATCH, CALL, ATTENTION, ROWS, TRANSACTION, LOGIN, GREETING = 1, 3, 6, 7, 14, 16, 18
HEADERS = struct.pack("<IIHQI", 22, 18, 2, 0, 1)
COLLATION = bytes.fromhex("0904d00034")

# A T-SQL type, its description on the wire, and a value.
TYPES = [
    ("int", b"\x26\x04", b"\x04\x07\0\0\0"),
    ("float", b"\x6d\x08", b"\x08" + struct.pack("<d", 1.5)),
    ("money", b"\x6e\x08", b"\x08" + bytes(7) + b"\x01"),
    ("decimal(9, 2)", b"\x6a\x05\x09\x02", b"\x05\x01\x39\x30\0\0"),
    ("datetime", b"\x6f\x08", b"\x08" + struct.pack("<ii", 45000, 300)),
    ("datetimeoffset(0)", b"\x2b\x00", b"\x08\x10\x0e\0\x80\x46\x0b\x3c\0"),
    ("uniqueidentifier", b"\x24\x10", b"\x10" + bytes(range(16))),
    ("varchar(9)", b"\xa7\x09\0" + COLLATION, b"\x02\0\xe9a"),
    ("varbinary(max)", b"\xa5\xff\xff", struct.pack("<QI", 2, 2) + b"ab" + bytes(4)),
    ("sql_variant", b"\x62\x49\x1f\0\0", b"\x06\0\0\0\x38\0\x07\0\0\0"),
]


def wide(text: str) -> bytes:
    return text.encode("utf-16-le")


def name(text: str) -> bytes:
    return bytes([len(text)]) + wide(text)


def packet(kind: int, body: bytes) -> bytes:
    return struct.pack(">BBH4x", kind, 1, 8 + len(body)) + body


def batch(sql: str) -> bytes:
    return packet(BATCH, HEADERS + wide(sql))


def call(number: int, *arguments: bytes) -> bytes:
    return packet(CALL, HEADERS + struct.pack("<HHH", 0xFFFF, number, 0) + b"".join(arguments))


def text_argument(text: str) -> bytes:
    return b"\0\0\xe7\x40\x1f" + COLLATION + struct.pack("<H", 2 * len(text)) + wide(text)


def opening() -> bytes:
    """A greeting with no encryption, and a login as weir with the password p."""
    greeting = struct.pack(">BHHB", 1, 6, 1, 0xFF) + b"\x02"
    login = struct.pack("<III24x", 104, 0x74000004, 4096)
    login += struct.pack("<6H46x", 94, 0, 94, 4, 102, 1) + wide("weir") + b"\xa2\xa5"
    return packet(GREETING, greeting) + packet(LOGIN, login)


def requests() -> Iterator[bytes]:
    yield batch("SELECT 1, N'a', GETDATE(); PRINT 'b'; SELECT 1 / 0") + packet(ATTENTION, b"")
    yield b"".join(packet(TRANSACTION, HEADERS + step) for step in (b"\5\0\0\0", b"\7\0\0\0"))

    for declared, description, value in TYPES:
        argument = name("@v") + b"\0" + description + value
        query, declaration = text_argument("SELECT @v"), text_argument(f"@v {declared}")
        yield call(10, query, declaration, argument)

        prepare = call(13, b"\0\x01\x26\x04\0", declaration, query, argument)
        handle = b"\0\0\x26\x04\x04\x01\0\0\0"
        yield prepare + call(12, handle, argument) + call(15, handle)

        column = b"\x01\0" + bytes(4) + b"\x01\0" + description
        table = batch(f"CREATE TABLE t (v {declared})") + batch(f"INSERT BULK t (v {declared})")
        yield table + packet(ROWS, b"\x81" + column + name("v") + b"\xd1" + value)

        rows = b"\xf3\0\0" + name("list") + column + b"\0\0\x01" + value + b"\0"
        yield batch(f"CREATE TYPE list AS TABLE (v {declared})") + call(
            10,
            text_argument("SELECT * FROM @t"),
            text_argument("@t list READONLY"),
            name("@t") + b"\0" + rows,
        )


def tds() -> Iterator[bytes]:
    return (opening() + request for request in requests())
