"""Reads the #include lines of C++ files. Paths are relative to the root of the checkout, the current folder."""
import functools
import os
import re
from pathlib import Path
from typing import NamedTuple


class Include(NamedTuple):
    line: int
    name: str
    file: Path | None  # None for a header that is not in the checkout


def find(name: str, *folders: Path) -> Path | None:
    candidates = (Path(os.path.normpath(folder / name)) for folder in folders)
    return next((file for file in candidates if file.is_file()), None)


@functools.cache
def direct(file: Path) -> list[Include]:
    lines = enumerate(file.read_text().splitlines(), 1)
    return [Include(number, match[1], find(match[1], file.parent, Path())) for number, line in lines
            if (match := re.match(r'\s*#\s*include\s*["<](.+?)[">]', line))]
