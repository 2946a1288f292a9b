"""Running other programs."""
from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class Failure(Exception):
    pass


def run(*command: str | Path, cwd: Path | None = None, variables: dict[str, str] | None = None) -> str:
    environment = os.environ | {"LC_ALL": "C"} | (variables or {})
    if shutil.which(command[0], path=environment.get("PATH")) is None:
        raise Failure(f"{command[0]} is not installed; docs/install.md lists what packaging needs")
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, env=environment)
    if done.returncode != 0:
        raise Failure(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def make_public(top: Path) -> None:
    for path in (top, *top.rglob("*")):
        if not path.is_symlink():
            path.chmod(0o755 if path.is_dir() or path.parent.name == "bin" else 0o644)
