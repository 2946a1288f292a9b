"""Where the wheel keeps the command and the preload."""
import os
import shutil
from pathlib import Path

PREFIX = Path(__file__).resolve().parent / "_prefix"
COMMAND = PREFIX / "bin/gpuleak"


def command() -> str:
    """In a checkout the package has none of its own, and takes the one on the path."""
    return str(COMMAND) if COMMAND.exists() else shutil.which("gpuleak") or "gpuleak"


def preload() -> Path:
    return Path(os.environ.get("GPULEAK_LIBRARY") or PREFIX / "lib/libgpuleak.so").absolute()
