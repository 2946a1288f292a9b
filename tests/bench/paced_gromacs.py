#!/usr/bin/env python3
"""Run GROMACS in short rounds, one for each line on stdin, and print the time of a step in each.

GROMACS cannot wait for a turn, so one endless run is stopped between the rounds, and timed by the progress it prints.
"""
import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

# The host waits for the GPU at each step that computes energies, so progress printed there is the GPU's too.
STEPS_BETWEEN_PRINTS = 100


def wait_for_step(run: subprocess.Popen[bytes], wanted: int) -> int:
    assert run.stdout
    printed = b""
    while more := os.read(run.stdout.fileno(), 1 << 16):
        printed += more
        reached = max(map(int, re.findall(rb"\rstep (\d+)", printed)), default=0)
        if reached >= wanted:
            return reached
    raise SystemExit(f"GROMACS ended early:\n{printed.decode(errors='replace')}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("steps", type=int, help="in a round")
    parser.add_argument("command", nargs="+", help="runs `gmx mdrun`, and passes further options to it")
    args = parser.parse_args()
    # Start only at the first turn, so as not to run during another copy's.
    turn = sys.stdin.readline()
    command = [*args.command, "-nsteps", "-1", "-v", "-stepout", str(STEPS_BETWEEN_PRINTS)]
    # The signals go to a process group, since a tool may run GROMACS as its child.
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            preexec_fn=os.setpgrp) as run:
        try:
            last = 0
            while turn:
                os.killpg(run.pid, signal.SIGCONT)
                # One print may date from before the stop, and the caches are cold.
                first = wait_for_step(run, last + 2 * STEPS_BETWEEN_PRINTS)
                start = time.perf_counter()
                last = wait_for_step(run, first + args.steps)
                seconds = time.perf_counter() - start
                os.killpg(run.pid, signal.SIGSTOP)
                print(f"{seconds / (last - first) * 1e6:.3f} us/step", flush=True)
                turn = sys.stdin.readline()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)


if __name__ == "__main__":
    main()
