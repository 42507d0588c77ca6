"""The functions that Spark's SQL lacks. The driver sends them to the executors whole."""

import hashlib
import unicodedata


def normalize(text: str | None) -> str | None:
    return None if text is None else unicodedata.normalize("NFD", text)


def blake2b(data: bytes | None, bits: int) -> str | None:
    return None if data is None else hashlib.blake2b(data, digest_size=bits // 8).hexdigest()


def units(text: str) -> list[int]:
    """As Java counts characters."""
    return list(memoryview(text.encode("utf-16-le")).cast("H"))


def jaro_winkler(first: str | None, second: str | None) -> float | None:
    if first is None or second is None:
        return None
    a, b = units(first), units(second)
    reach = max(max(len(a), len(b)) // 2, 1) - 1
    taken: dict[int, int] = {}
    for i, unit in enumerate(a):
        near = range(max(i - reach, 0), min(i + reach + 1, len(b)))
        place = next((j for j in near if j not in taken and b[j] == unit), None)
        if place is not None:
            taken[place] = unit
    if not taken:
        return float(a == b)

    count = len(taken)
    swaps = sum(unit != b[j] for unit, j in zip(taken.values(), sorted(taken), strict=True)) / 2
    jaro = (count / len(a) + count / len(b) + (count - swaps) / count) / 3
    start = max(size for size in range(min(len(a), len(b), 4) + 1) if a[:size] == b[:size])
    return jaro if jaro < 0.7 else jaro + 0.1 * start * (1 - jaro)
