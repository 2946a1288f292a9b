"""A Meson build folder, with the two products up to date."""
from __future__ import annotations

import json
import shutil
import tempfile
from pathlib import Path

from .toolchain import Toolchain, portable_toolchain
from .tools import ROOT

# Unused parts of libstdc++ need a newer glibc than anything else here, and few distributions have the same libfmt.
RELEASE_OPTIONS = ("--prefix=/usr", "--buildtype=release", "-Db_ndebug=true", "-Dtests=disabled",
                   "-Dcpp_args=-DFMT_HEADER_ONLY")
LINK_FLAGS = "-static-libstdc++ -Wl,--gc-sections"
TOOLCHAIN_NOTE = "gpuleak-toolchain"  # in the folder: the conda environment that it was made with


class Build:
    def __init__(self, folder: Path, setup_arguments: list[str], is_portable: bool):
        """A folder that is there already keeps its toolchain."""
        self.folder = folder
        note = folder / TOOLCHAIN_NOTE
        if (folder / "build.ninja").exists():
            self.toolchain = Toolchain(Path(note.read_text()) if note.exists() else None)
        else:
            self.toolchain = portable_toolchain() if is_portable else Toolchain()
        # Lets a clone in another folder reuse this one's objects.
        self.toolchain.variables |= {"CCACHE_BASEDIR": str(ROOT), "CCACHE_NOHASHDIR": "1"}
        run = self.toolchain.run
        if not (folder / "build.ninja").exists():
            run("meson", "setup", folder, ROOT, *RELEASE_OPTIONS, *self.toolchain.options,
                f"-Dcpp_link_args={LINK_FLAGS} {self.toolchain.link_flags}", *setup_arguments)
            if self.toolchain.prefix is not None:
                note.write_text(str(self.toolchain.prefix))
        elif setup_arguments:
            run("meson", "configure", folder, *setup_arguments)
        run("ninja", "-C", folder, "interpose/libgpuleak.so", "report/gpuleak")
        self.version: str = json.loads(run("meson", "introspect", "--projectinfo", folder))["version"]
        options = json.loads(run("meson", "introspect", "--buildoptions", folder))
        self.options: dict[str, str] = {option["name"]: option["value"] for option in options}

    def install(self, prefix: Path) -> None:
        """The debug information goes and the symbols stay."""
        with tempfile.TemporaryDirectory() as staging:
            self.toolchain.run("meson", "install", "-C", self.folder, "--no-rebuild", "--destdir", staging)
            shutil.copytree(staging + self.options["prefix"], prefix, symlinks=True)
        self.toolchain.run(self.toolchain.binary_tool("strip"), "--strip-debug", prefix / "bin/gpuleak",
                           prefix / self.options["libdir"] / "libgpuleak.so")
