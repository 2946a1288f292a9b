"""A .deb, which depends on the libraries of the distribution that builds it."""
import os
import shutil
from pathlib import Path

from .build import Build
from .notices import add_notices
from .tools import ROOT, Failure, make_public, run

DESCRIPTION = """find leaks and ordering faults in CUDA programs
 A preloaded library records GPU memory, streams and handles. The gpuleak
 command then names the line that leaked one or released it in the wrong
 order, in a terminal or in the formats of CI systems."""


def debian_dependencies(scratch: Path, binaries: list[Path]) -> str:
    (scratch / "debian").mkdir()
    (scratch / "debian/control").touch()
    return run("dpkg-shlibdeps", "-O", *binaries, cwd=scratch).strip().partition("=")[2]


def make_deb(build: Build, scratch: Path, output: Path) -> Path:
    if build.toolchain.prefix is not None:
        raise Failure(f"{build.folder} was built with conda-forge's libraries, and a .deb needs the system's; name "
                      "another folder in --build")
    tree = scratch / "tree"
    prefix = tree / "usr"
    build.install(prefix)
    binaries = [prefix / "bin/gpuleak", prefix / build.options["libdir"] / "libgpuleak.so"]
    add_notices(prefix, [], build.toolchain)
    shutil.copyfile(ROOT / "LICENSE", prefix / "share/doc/gpuleak/copyright")
    run("gzip", "-9n", *prefix.glob("share/man/*/*"))
    # Debian's zsh does not search site-functions under /usr.
    (prefix / "share/zsh/site-functions").rename(prefix / "share/zsh/vendor-completions")
    architecture = run("dpkg", "--print-architecture").strip()
    fields = {
        "Package": "gpuleak",
        "Version": build.version,
        "Architecture": architecture,
        "Maintainer": f"{os.environ.get('DEBFULLNAME', 'gpuleak')} <{os.environ.get('DEBEMAIL', 'gpuleak@localhost')}>",
        "Installed-Size": str(sum(path.stat().st_size for path in prefix.rglob("*")) // 1024),
        "Depends": debian_dependencies(scratch, binaries) + ", libunwind8",
        "Section": "devel",
        "Priority": "optional",
        "Description": DESCRIPTION,
    }
    (tree / "DEBIAN").mkdir()
    (tree / "DEBIAN/control").write_text("".join(f"{name}: {value}\n" for name, value in fields.items()))
    make_public(tree)
    deb = output / f"gpuleak_{build.version}_{architecture}.deb"
    run("dpkg-deb", "--root-owner-group", "-Zgzip", "--build", tree, deb)
    return deb
