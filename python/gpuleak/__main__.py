"""Becomes the gpuleak command that the wheel carries."""
import os
import signal
import sys
from pathlib import Path

from ._installation import COMMAND


def main() -> None:
    if not COMMAND.exists():
        sys.exit(f"gpuleak: {COMMAND} is missing; install the package with pip")
    # The checked program must not inherit what Python changes at its start: two signals, and the locale's variable.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    variables = Path("/proc/self/environ").read_bytes().split(b"\0")
    environment = {name: value for name, _, value in (variable.partition(b"=") for variable in variables) if name}
    os.execve(COMMAND, ["gpuleak", *sys.argv[1:]], environment)


if __name__ == "__main__":
    main()
