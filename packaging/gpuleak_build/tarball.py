"""For machines with no root and no network."""
import platform
import tarfile
from pathlib import Path

from .build import Build
from .bundle import make_bundle
from .tools import make_public


def owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = "root"
    return member


def make_tarball(build: Build, scratch: Path, output: Path) -> Path:
    prefix = scratch / f"gpuleak-{build.version}-linux-{platform.machine()}"
    glibc = make_bundle(build, prefix)
    (prefix / "README").write_text(
        f"gpuleak {build.version}, for {platform.machine()} Linux with glibc {glibc} or newer.\n"
        "Keep this folder whole, anywhere, and run bin/gpuleak doctor where there is a GPU.\n"
        "The manual is in share/doc/gpuleak and share/man.\n")
    make_public(prefix)
    tarball = output / f"{prefix.name}.tar.gz"
    with tarfile.open(tarball, "w:gz", compresslevel=6) as archive:
        archive.add(prefix, prefix.name, filter=owned_by_root)
    return tarball
