"""What the jobs share. A job's argument is its mode, and DEV=cpu tries it without a GPU.

A job lasts for SECS seconds, and for at least STEPS steps, so that a slow machine does not make a leak smaller.
"""
import os
import sys
import time

DEVICE = os.environ.get("DEV", "cuda")
PACE = 0.02


def mode(*choices):
    """The first is the default. A mistyped mode must not pass as another."""
    chosen = sys.argv[1] if len(sys.argv) > 1 else choices[0]
    if chosen not in choices:
        sys.exit(f"Usage: {sys.argv[0]} [{'|'.join(choices)}]")
    return chosen


def steps(prefix=""):
    """The clock starts after the second step, so that lazy initialisation does not use up the run."""
    yield from range(2)
    end = time.monotonic() + float(os.environ.get(f"{prefix}SECS", 4))
    least = int(os.environ.get(f"{prefix}STEPS", 0))
    step = 2
    while (start := time.monotonic()) < end or step < least:
        yield step
        step += 1
        time.sleep(max(0, start + PACE - time.monotonic()))
    print(step, "steps", flush=True)


def print_kept(arrays):
    """The truth that a finding's size is compared with."""
    print("kept:", sum(array.nbytes for array in arrays), "bytes", flush=True)
