"""Writes a stub in x86-64 assembly for each function that the program calls in a library which it
loads late. The first call asks core/late_loading.cpp for the real function, and later calls jump
straight there.
"""

import argparse
import re
import subprocess
from pathlib import Path

# All that may hold an argument. %rax counts those of a variadic function that are in vectors.
REGISTERS = ("rdi", "rsi", "rdx", "rcx", "r8", "r9", "rax")
VECTORS = range(8)

# %r11 has the address of the function's slot, which the names of its library and of itself follow.
RESOLVE = [
    ".text",
    "resolve:",
    *(f"  push %{name}" for name in REGISTERS),
    "  sub $128, %rsp",
    *(f"  movups %xmm{number}, {16 * number}(%rsp)" for number in VECTORS),
    "  mov %r11, %rdi",
    "  call weir_resolve_late",
    "  mov %rax, %r11",
    *(f"  movups {16 * number}(%rsp), %xmm{number}" for number in VECTORS),
    "  add $128, %rsp",
    *(f"  pop %{name}" for name in reversed(REGISTERS)),
    "  jmp *%r11",
    '.section .note.GNU-stack, "", @progbits',
]

STUB = """
.text
.globl {name}
.hidden {name}
.type {name}, @function
{name}:
  lea .Lslot{number}(%rip), %r11
  jmp *(%r11)
.data
.balign 8
.Lslot{number}: .quad resolve, .Llibrary{number}, .Lname{number}
.section .rodata
.Llibrary{number}: .asciz "{library}"
.Lname{number}: .asciz "{name}"
"""

# What the module needs of the program, and nothing there may need. Naming it keeps it linked.
WANTED = """
.data
.quad {name}
"""


def symbols(nm: str, file: Path, kinds: str, *options: str) -> set[str]:
    listing = subprocess.check_output([nm, "--format=posix", *options, file], text=True)
    return set(re.findall(rf"(?m)^([^ @\n]+)\S* [{kinds}]\b", listing))


def soname(objdump: str, library: Path) -> str:
    found = re.search(r"SONAME\s+(\S+)", subprocess.getoutput(f"'{objdump}' -p '{library}'"))
    return found[1] if found else library.name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--output", "--nm", "--objdump"):
        parser.add_argument(option, required=True)
    for option in ("--callers", "--libraries"):
        parser.add_argument(option, nargs="+", type=Path, required=True)
    given = parser.parse_args()

    module = given.libraries[0]
    called = set[str]().union(*(symbols(given.nm, file, "U") for file in given.callers))
    lines = list(RESOLVE)
    for library in given.libraries:
        name_to_load = soname(given.objdump, library)
        for name in sorted(called & symbols(given.nm, library, "T", "--dynamic")):
            lines.append(STUB.format(name=name, library=name_to_load, number=len(lines)))

    # If the program lacks one of these, linking it fails, and not a user's run.
    needed = symbols(given.nm, module, "U", "--dynamic")
    lines += [WANTED.format(name=name) for name in sorted(needed) if "weir" in name]
    Path(given.output).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
