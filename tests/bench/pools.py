#!/usr/bin/env python3
"""Time a small Llama on a GPU bare, under gpuleak, and under gpuleak with --pools. It takes about 40 s.

Several copies of each start together. They then take turns at short rounds on the same processors, for the reasons that
compare.py gives. A time is the median of the copies' medians. A ratio is the same of each round's ratio to the bare
round beside it, with the lowest and highest copy.
"""
import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path

from compare import WORKLOADS, cell

ROWS = ("train", "generate")
PROCESSORS = 4
Settings = dict[str, str]
Process = subprocess.Popen[str]
Times = dict[str, list[dict[str, list[float]]]]  # by row, then by copy, then by variant


def wait_for(process: Process, pattern: str) -> re.Match[str]:
    assert process.stdout
    for line in process.stdout:
        if match := re.match(pattern, line):
            return match
    raise SystemExit(f"a copy ended with status {process.wait()}")


def milliseconds_each(process: Process, row: str) -> float:
    print(row, file=process.stdin, flush=True)
    return int(wait_for(process, rf"{row} (\d+) us")[1]) / 1000


def pin(process: Process) -> None:
    for thread in os.listdir(f"/proc/{process.pid}/task"):
        with suppress(ProcessLookupError):
            os.sched_setaffinity(int(thread), sorted(os.sched_getaffinity(0))[-PROCESSORS:])


def measure(variants: dict[str, Settings], copies: int, rounds: int) -> Times:
    times: Times = {row: [defaultdict(list) for _ in range(copies)] for row in ROWS}
    with ExitStack() as running:
        order = [(copy, name, running.enter_context(subprocess.Popen(
            [sys.executable, WORKLOADS / "python/bench.py"], env=os.environ | settings, stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, text=True))) for copy in range(copies) for name, settings in variants.items()]
        for _, _, process in order:
            wait_for(process, "ready")
            pin(process)  # only now, since starting needs every processor
        for _ in range(rounds):
            for row in ROWS:
                for copy, name, process in order:
                    times[row][copy][name].append(milliseconds_each(process, row))
            order.reverse()
        for _, _, process in order:
            assert process.stdin
            process.stdin.close()  # so that they end together
    return times


def library(text: str) -> Path:
    """The loader would only warn of a missing one, and the copy would run bare."""
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"there is no file {text!r}")
    return Path(text).resolve()


def named_library(text: str) -> tuple[str, Path]:
    name, _, path = text.partition("=")
    return name, library(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("others", nargs="*", type=named_library, metavar="NAME=LIBRARY",
                        help="another build's preload, to time with --pools in the same rounds")
    parser.add_argument("--library", type=library, default="build/interpose/libgpuleak.so")
    parser.add_argument("--rounds", type=int, default=12)
    parser.add_argument("--copies", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        def under(preload: Path) -> Settings:
            return {"LD_PRELOAD": str(preload), "GPULEAK_DIR": scratch}

        variants: dict[str, Settings] = {"bare": {}, "gpuleak": under(args.library)}
        for name, preload in (("--pools", args.library), *args.others):
            variants[name] = under(preload) | {"GPULEAK_POOLS": "1"}
        times = measure(variants, args.copies, args.rounds)
    print(f"| ms a step or token | {' | '.join(variants)} |")
    print("|---" * (len(variants) + 1) + "|")
    for row in ROWS:
        print(f"| {row} | {' | '.join(cell(times[row], name) for name in variants)} |")


if __name__ == "__main__":
    main()
