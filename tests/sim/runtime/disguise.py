#!/usr/bin/env python3
"""Turn the simulated runtime's objects into an archive that looks like NVIDIA's libcudart_static.a.

That is one object with no debug information, whose inner symbols are local and named libcudart_static_<hash>.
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
        merged, renames = Path(scratch, "cudart_static.o"), Path(scratch, "renames")
        run(*compiler, "-r", "-nostdlib", "-Wl,--force-group-allocation", "-Wl,--whole-archive", source, "-o", merged)
        defined = {line.split()[0] for line in run(nm, "--defined-only", "--portability", merged).splitlines()}
        inner = sorted(name for name in defined if not name.startswith((*PUBLIC_PREFIXES, ".", "$")))
        renames.write_text("".join(f"{n} libcudart_static_{hashlib.sha1(n.encode()).hexdigest()}\n" for n in inner))
        run(objcopy, "--strip-debug", f"--redefine-syms={renames}", "--wildcard",
            *(f"--keep-global-symbol={prefix}*" for prefix in PUBLIC_PREFIXES), merged)
        Path(archive).unlink(missing_ok=True)
        run(ar, "rcs", archive, merged)


if __name__ == "__main__":
    main()
