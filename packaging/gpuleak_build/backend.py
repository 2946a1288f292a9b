"""The hooks by which pip builds from a checkout or a git URL (PEP 517)."""
from __future__ import annotations

import os
import re
import shlex
import sys
import tarfile
import tempfile
from io import BytesIO
from pathlib import Path

from .build import Build
from .tools import ROOT, Failure, run
from .wheel import make_wheel, metadata


def build_wheel(wheel_directory: str, config_settings: dict[str, str] | None = None,
                metadata_directory: str | None = None) -> str:
    """`pip install --config-settings setup-args=-Dtoolkit=DIR` reaches Meson."""
    # pip's isolation would hide Meson's own modules from it.
    os.environ.pop("PYTHONPATH", None)
    os.environ.pop("PYTHONNOUSERSITE", None)
    try:
        build = Build(ROOT / "build-package", shlex.split((config_settings or {}).get("setup-args", "")), True)
        with tempfile.TemporaryDirectory() as scratch:
            return make_wheel(build, Path(scratch), Path(wheel_directory).resolve()).name
    except Failure as error:
        sys.exit(f"gpuleak cannot be built: {error}")


def build_sdist(sdist_directory: str, config_settings: dict[str, str] | None = None) -> str:
    [version] = re.findall(r" version: '(.*?)'", (ROOT / "meson.build").read_text())
    name = f"gpuleak-{version}"
    with tarfile.open(Path(sdist_directory, f"{name}.tar.gz"), "w:gz", format=tarfile.PAX_FORMAT) as archive:
        for file in run("git", "ls-files", "-z", cwd=ROOT).split("\0")[:-1]:
            archive.add(ROOT / file, f"{name}/{file}")
        description = metadata(version).encode()
        member = tarfile.TarInfo(f"{name}/PKG-INFO")
        member.size = len(description)
        archive.addfile(member, BytesIO(description))
    return f"{name}.tar.gz"
