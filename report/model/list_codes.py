#!/usr/bin/env python3
"""Prints C++ tables of the results in CUDA's headers and of the signals in the target's signal.h.

Usage: list_codes.py CUDA_INCLUDE_FOLDER COMPILER...
The command must run without a driver, and on a glibc older than sigabbrev_np, so it cannot ask for names at run time.
"""

import re
import subprocess
import sys
from pathlib import Path


def table(name: str, pattern: str, text: str) -> str:
    rows = [f'    {{{number}, "{code}"}},\n' for code, number in re.findall(pattern, text, re.MULTILINE)]
    if not rows:
        sys.exit(f"list_codes.py: the headers hold nothing for {name}")
    return f"constexpr auto {name} = std::to_array<Code>({{\n{''.join(rows)}}});"


def main() -> None:
    folder, *compiler = sys.argv[1:]
    driver, runtime = (Path(folder, name).read_text(encoding="latin-1") for name in ("cuda.h", "driver_types.h"))
    macros = subprocess.check_output([*compiler, "-E", "-dM", "-x", "c++", "-"], input=b"#include <signal.h>").decode()
    print(table("kDriverResults", r"^\s*(CUDA_SUCCESS|CUDA_ERROR_\w+)\s*=\s*(\d+)", driver))
    print(table("kRuntimeResults", r"^\s*(cudaSuccess|cudaError\w+)\s*=\s*(\d+)", runtime))
    print(table("kSignals", r"^#define (SIG[A-Z0-9]+) (\d\d?)$", macros))


if __name__ == "__main__":
    main()
