"""What builds a package: this system's compiler and libraries, or conda-forge's for an old glibc."""
from __future__ import annotations

import fcntl
import hashlib
import os
import platform
import shutil
import sys
from pathlib import Path

from .tools import Failure, run

OLD_GLIBC = "2.28"
MACHINE = platform.machine()
PLATFORM = "linux-64" if MACHINE == "x86_64" else f"linux-{MACHINE}"
# libunwind is the release that the tests use.
CONDA_PACKAGES = (f"gxx_{PLATFORM}=13", f"sysroot_{PLATFORM}={OLD_GLIBC}", "meson", "ninja", "pkg-config", "patchelf",
                  "elfutils", "zlib", "xz", "zstd", "bzip2", "fmt", "cli11", "nlohmann_json", "libunwind=1.6.2",
                  "cuda-version=13", f"cuda-cudart-dev_{PLATFORM}", f"cuda-crt-dev_{PLATFORM}",
                  f"cuda-driver-dev_{PLATFORM}")
CONDA_COMPILER = f"{MACHINE}-conda-linux-gnu-"


class Toolchain:
    """`prefix` is that of a conda environment, or None for the system's."""

    def __init__(self, prefix: Path | None = None) -> None:
        self.prefix = prefix
        self.variables: dict[str, str] = {}
        self.options: list[str] = []
        self.link_flags = ""
        if prefix is None:
            return
        cache = "ccache " if shutil.which("ccache") else ""
        self.variables = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "CC": f"{cache}{CONDA_COMPILER}gcc",
                          "CXX": f"{cache}{CONDA_COMPILER}g++", "PKG_CONFIG_PATH": "",
                          "PKG_CONFIG_LIBDIR": f"{prefix}/lib/pkgconfig:{prefix}/share/pkgconfig"}
        self.options = [f"-Dtoolkit={prefix}", "--libdir=lib"]
        self.link_flags = f"-Wl,-rpath,{prefix}/lib -Wl,-rpath-link,{prefix}/lib"

    def run(self, *command: str | Path) -> str:
        return run(*command, variables=self.variables)

    def binary_tool(self, name: str) -> str:
        return CONDA_COMPILER + name if self.prefix else name

    def library(self, name: str) -> Path:
        path = self.prefix / "lib" / name if self.prefix else Path(run("cc", f"-print-file-name={name}").strip())
        if not path.is_absolute() or not path.exists():
            raise Failure(f"{name} is not installed, and the package should carry it")
        return path.resolve()

    def header(self, name: str) -> Path:
        for folder in [self.prefix] if self.prefix else [Path("/usr"), Path("/usr/local")]:
            if (folder / "include" / name).exists():
                return folder / "include" / name
        raise Failure(f"cannot find {name}, whose licence notice is needed")


def portable_toolchain() -> Toolchain:
    """Installs it the first time. Without a conda client, the system's has to do."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "gpuleak")
    prefix = cache / f"portable-{hashlib.sha256(' '.join(CONDA_PACKAGES).encode()).hexdigest()[:8]}"
    client = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    if client is None and not (prefix / "complete").exists():
        print(f"package: building for this system's glibc; put micromamba or conda on the path to build for "
              f"{OLD_GLIBC}", file=sys.stderr)
        return Toolchain()
    cache.mkdir(parents=True, exist_ok=True)
    with open(cache / "portable.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if client is not None and not (prefix / "complete").exists():
            print(f"package: installing a compiler for glibc {OLD_GLIBC} from conda-forge into {prefix}",
                  file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            run(client, "create", "--quiet", "--yes", "--prefix", prefix, "--override-channels", "--channel",
                "conda-forge", *CONDA_PACKAGES, variables={"CONDA_OVERRIDE_GLIBC": OLD_GLIBC})
            (prefix / "complete").touch()
    return Toolchain(prefix)
