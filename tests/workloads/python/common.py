"""What the jobs share. A job's argument is its mode, SECS sets its length, and DEV=cpu tries it without a GPU."""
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


def steps():
    """The clock starts after the second step, so that lazy initialisation does not use up the run."""
    yield from range(2)
    end = time.monotonic() + float(os.environ.get("SECS", 4))
    step = 2
    while (start := time.monotonic()) < end:
        yield step
        step += 1
        time.sleep(max(0, start + PACE - time.monotonic()))
    print(step, "steps", flush=True)
