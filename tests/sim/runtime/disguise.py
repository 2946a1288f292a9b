#!/usr/bin/env python3
"""Turn the simulated runtime's objects into an archive that looks like NVIDIA's libcudart_static.a.

That is one object with no debug information, whose inner symbols are local and named libcudart_static_<hash>.
The public ones are hidden, so a shared library that links it keeps them to itself.
Usage: disguise.py INPUT.a OUTPUT.a COMPILER...
"""
from __future__ import annotations

import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

PUBLIC_PREFIXES = ("cuda", "__cuda")


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def main() -> None:
    source, archive, *compiler = sys.argv[1:]
    # The compiler knows which binutils suit its target, also when it is a cross-compiler.
    nm, objcopy, ar = (run(*compiler, f"-print-prog-name={tool}").strip() for tool in ("nm", "objcopy", "ar"))
    with tempfile.TemporaryDirectory() as scratch:
        merged, renames, hiding = (Path(scratch, name) for name in ("cudart_static.o", "renames", "hiding.s"))
        symbols = [line.split() for line in run(nm, "--defined-only", "--portability", source).splitlines() if line]
        defined = {words[0] for words in symbols if not words[-1].endswith(":")}
        # The linker gives a symbol the least visibility that any mention of it has.
        hiding.write_text("".join(f".hidden {name}\n" for name in sorted(defined) if name.startswith(PUBLIC_PREFIXES)))
        run(*compiler, "-r", "-nostdlib", "-Wl,--force-group-allocation", "-Wa,--noexecstack", hiding,
            "-Wl,--whole-archive", source, "-o", merged)
        inner = sorted(name for name in defined if not name.startswith((*PUBLIC_PREFIXES, ".", "$")))
        renames.write_text("".join(f"{n} libcudart_static_{hashlib.sha1(n.encode()).hexdigest()}\n" for n in inner))
        run(objcopy, "--strip-debug", f"--redefine-syms={renames}", "--wildcard",
            *(f"--keep-global-symbol={prefix}*" for prefix in PUBLIC_PREFIXES), merged)
        Path(archive).unlink(missing_ok=True)
        run(ar, "rcs", archive, merged)


if __name__ == "__main__":
    main()
