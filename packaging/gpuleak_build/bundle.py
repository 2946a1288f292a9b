"""An installation that can be moved, with the libraries that it needs: the inside of the tarball and the wheel."""
from __future__ import annotations

import re
import shutil
from pathlib import Path

from .build import Build
from .notices import add_notices
from .toolchain import Toolchain
from .tools import Failure, run

UNWINDER = "libunwind.so.8"
# A process can hold only one C library and one exception runtime: the system's.
SYSTEM_LIBRARY = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s))\.so\.\d+")


def needed_by(binary: Path) -> dict[str, Path]:
    """Every library that it loads, directly or not, but for the system's own."""
    listing = run("ldd", binary)
    if "not found" in listing:
        raise Failure(f"{binary} needs a library that is missing:\n{listing}")
    found = re.findall(r"^\s*(\S+) => (/.*) \(0x", listing, re.MULTILINE)
    return {name: Path(path) for name, path in found if not SYSTEM_LIBRARY.fullmatch(Path(name).name)}


def private_name(name: str) -> str:
    """The loader shares libraries by name: this keeps ours from a checked program, and a cluster's from us."""
    return name if name == UNWINDER else name.replace(".so", "-gpuleak.so", 1)


def link_privately(binary: Path, search_path: str, carried: dict[str, Path], toolchain: Toolchain) -> None:
    for name in toolchain.run("patchelf", "--print-needed", binary).split():
        if name in carried:
            toolchain.run("patchelf", "--replace-needed", name, private_name(name), binary)
    toolchain.run("patchelf", "--set-rpath", search_path, binary)


def carry_libraries(prefix: Path, toolchain: Toolchain) -> dict[str, Path]:
    unwinder = toolchain.library(UNWINDER)
    carried = needed_by(prefix / "bin/gpuleak") | {UNWINDER: unwinder} | needed_by(unwinder)
    (prefix / "lib/gpuleak").mkdir()
    for name, path in carried.items():
        copy = prefix / "lib/gpuleak" / private_name(name)
        shutil.copyfile(path, copy)
        toolchain.run("patchelf", "--set-soname", copy.name, copy)
        link_privately(copy, "$ORIGIN", carried, toolchain)
    link_privately(prefix / "bin/gpuleak", "$ORIGIN/../lib/gpuleak", carried, toolchain)
    link_privately(prefix / "lib/libgpuleak.so", "$ORIGIN/gpuleak", {}, toolchain)
    return carried


def oldest_glibc(prefix: Path, toolchain: Toolchain) -> str:
    needs = toolchain.run(toolchain.binary_tool("readelf"), "--version-info", prefix / "bin/gpuleak",
                          *prefix.glob("lib/**/*.so*"))
    return ".".join(map(str, max(tuple(map(int, found)) for found in re.findall(r"GLIBC_(\d+)\.(\d+)", needs))))


def make_bundle(build: Build, prefix: Path) -> str:
    """Gives the oldest glibc that it runs on."""
    build.install(prefix)
    libdir = build.options["libdir"]
    if libdir != "lib":
        (prefix / "lib").mkdir(exist_ok=True)
        (prefix / libdir / "libgpuleak.so").rename(prefix / "lib/libgpuleak.so")
        (prefix / libdir).rmdir()
        description = prefix / "share/pkgconfig/gpuleak.pc"
        description.write_text(description.read_text().replace(f"/{libdir}\n", "/lib\n"))
    add_notices(prefix, [*carry_libraries(prefix, build.toolchain).values()], build.toolchain)
    return oldest_glibc(prefix, build.toolchain)
