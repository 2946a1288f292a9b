"""Checks that includes point one way, in the order of each layers.txt. Run it in the root of the checkout."""
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import includes

PRELOAD, COMMAND = Path("interpose"), Path("report")
SHARED = COMMAND / "format"
CUDA_USER = PRELOAD / "hooks"
SOURCE_SUFFIXES = {".c", ".cpp", ".cu", ".def", ".h", ".inc"}
CUDA_HEADER = re.compile(r"(cu(da|blas|fft|dnn|rand|solver|sparse|pti|tensor|file|Complex)|nccl"
                         r"|nv(ml|rtc|shmem|tx|Tools)|crt/|(builtin|driver|library|surface|texture|vector)_types\.h)")


def read_layers(top: Path) -> list[Path]:
    names = (line.partition("#")[0].strip() for line in (top / "layers.txt").read_text().splitlines())
    return [top / name for name in names if name]


def layer_of(file: Path, layers: list[Path]) -> Path | None:
    return next((folder for folder in file.parents if folder in layers), None)


def objection(own: Path, include: includes.Include, layers: list[Path]) -> str | None:
    """What is wrong with this include in a file of the folder `own`, and the remedy."""
    top = own.parents[-2]
    if include.file is None:
        if CUDA_HEADER.match(include.name) and not own.is_relative_to(CUDA_USER):
            return f"only {CUDA_USER} may include CUDA headers. Make the call there, and pass plain values on"
        return None
    other = layer_of(include.file, layers)
    if not include.file.is_relative_to(top):
        if top == PRELOAD and other == SHARED:
            return None
        allowed = f"itself and {SHARED}" if top == PRELOAD else "itself"
        return f"{top} may include only {allowed}. Move what both sides need to {SHARED}"
    if other and layers.index(other) > layers.index(own):
        return (f"{other} comes after {own} in {top}/layers.txt. Move what is needed down to {own} or an earlier "
                f"folder, or move this code up")
    return None


def problems(top: Path, layers: list[Path]) -> Iterator[str]:
    for file in sorted(top.rglob("*")):
        if file.suffix not in SOURCE_SUFFIXES or "third_party" in file.parts:
            continue
        own = layer_of(file, layers)
        if own is None:
            yield f"{file}:1: {file.parent} is not in {top}/layers.txt. List it there, or move the file"
            continue
        for include in includes.direct(file):
            if reason := objection(own, include, layers):
                yield f"{file}:{include.line}: includes {include.name}, but {reason}"


def main() -> int:
    layers = read_layers(PRELOAD) + read_layers(COMMAND)
    found = [*problems(PRELOAD, layers), *problems(COMMAND, layers)]
    for problem in found:
        print(problem)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
