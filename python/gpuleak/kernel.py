"""Registers a Jupyter kernel that runs this Python under gpuleak.

Other options go to `python -m ipykernel install`, such as --sys-prefix or --prefix DIR in place of --user.
"""
from __future__ import annotations

import argparse
import importlib.util
import subprocess
import sys

from ._installation import preload


def main() -> int:
    parser = argparse.ArgumentParser("python -m gpuleak.kernel", description=__doc__, allow_abbrev=False)
    parser.add_argument("--name", default="gpuleak", help="default: gpuleak")
    parser.add_argument("--display-name", default="Python (gpuleak)", help="default: Python (gpuleak)")
    own, others = parser.parse_known_args()
    library = preload()
    if importlib.util.find_spec("ipykernel") is None:
        parser.error(f"{sys.executable} has no ipykernel; install it with pip")
    if not library.is_file():
        parser.error(f"{library} is missing; install the package with pip, or name the preload in GPULEAK_LIBRARY")
    if set(" :$") & set(str(library)):
        parser.error(f"a kernel's LD_PRELOAD cannot name {library}, which has a space, a colon or a dollar sign; "
                     "install the package elsewhere")
    place = [] if any(word.startswith(("--prefix", "--sys-prefix")) for word in others) else ["--user"]
    return subprocess.call([sys.executable, "-m", "ipykernel", "install", *place, "--name", own.name, "--display-name",
                            own.display_name, "--env", "LD_PRELOAD", str(library), "--env", "GPULEAK_POOLS", "1",
                            *others])


if __name__ == "__main__":
    sys.exit(main())
