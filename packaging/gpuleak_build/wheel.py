"""One wheel for every CPython: the package has no extension module, and carries the command and the preload."""
import base64
import hashlib
import platform
import shutil
import zipfile
from pathlib import Path

from .build import Build
from .bundle import make_bundle
from .tools import ROOT, make_public

ENTRY_POINTS = """[console_scripts]
gpuleak = gpuleak.__main__:main

[pytest11]
gpuleak = gpuleak.pytest_plugin
"""


def metadata(version: str) -> str:
    fields = {"Metadata-Version": "2.1", "Name": "gpuleak", "Version": version,
              "Summary": "Finds the line that leaked GPU memory, and what keeps it alive", "License": "MIT",
              "Classifier": "Framework :: Pytest", "Requires-Python": ">=3.9",
              "Description-Content-Type": "text/markdown"}
    description = (ROOT / "README.md").read_text("utf-8")
    return "".join(f"{name}: {value}\n" for name, value in fields.items()) + "\n" + description


def record_line(file: Path, top: Path) -> str:
    content = file.read_bytes()
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
    return f"{file.relative_to(top)},sha256={digest},{len(content)}\n"


def make_wheel(build: Build, scratch: Path, output: Path) -> Path:
    package = scratch / "gpuleak"
    shutil.copytree(ROOT / "python/gpuleak", package, ignore=shutil.ignore_patterns("__pycache__"))
    glibc = make_bundle(build, package / "_prefix")
    tag = f"py3-none-manylinux_{glibc.replace('.', '_')}_{platform.machine()}"

    info = scratch / f"gpuleak-{build.version}.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(metadata(build.version), "utf-8")
    (info / "WHEEL").write_text(f"Wheel-Version: 1.0\nGenerator: gpuleak\nRoot-Is-Purelib: false\nTag: {tag}\n")
    (info / "entry_points.txt").write_text(ENTRY_POINTS)
    shutil.copyfile(ROOT / "LICENSE", info / "LICENSE")
    files = [path for folder in (package, info) for path in sorted(folder.rglob("*")) if path.is_file()]
    (info / "RECORD").write_text("".join(record_line(file, scratch) for file in files) + f"{info.name}/RECORD,,\n")
    make_public(scratch)

    wheel = output / f"gpuleak-{build.version}-{tag}.whl"
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in (*files, info / "RECORD"):
            archive.write(file, file.relative_to(scratch))
    return wheel
