#!/usr/bin/env python3
"""Time whole short programs on a GPU: bare, under `gpuleak run`, and under compute-sanitizer.

The time is from the start of the command to its end, so it has the report in it. The tools take turns, in an order that
changes each round. A time is the median of the rounds. A ratio is the median of each round's ratio to the bare run
beside it, with the quartiles, since starting CUDA takes longer in some runs than in others.
"""
import argparse
import shlex
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from compare import SANITIZER

PROVED = (0, 23)  # clean, or findings


def milliseconds(command: list[str], folder: str) -> float:
    start = time.perf_counter()
    ended = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if ended.returncode not in PROVED:
        raise SystemExit(f"{shlex.join(command)} ended with status {ended.returncode}:\n{ended.stderr}")
    return (time.perf_counter() - start) * 1000


def cell(times: list[float], bare: list[float]) -> str:
    if len(times) < 2:
        return "not run"
    low, middle, high = quantiles((ours / theirs for ours, theirs in zip(times, bare)), method="inclusive")
    return f"{median(times):,.0f} = {middle:.3f}x ({low:.3f} to {high:.3f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("programs", nargs="+", type=Path)
    parser.add_argument("--cli", type=Path, default="build/report/gpuleak")
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--sanitizer-rounds", type=int, default=3)
    args = parser.parse_args()
    tools: dict[str, list[str]] = {"bare": [], "gpuleak": [str(args.cli.resolve()), "run", "--"],
                                   SANITIZER: [SANITIZER, "--leak-check", "full"]}
    print(f"| ms | {' | '.join(tools)} |\n|---|---|---|---|")
    for program in args.programs:
        times: dict[str, list[float]] = {tool: [] for tool in tools}
        with tempfile.TemporaryDirectory() as scratch:
            for number in range(args.rounds):
                order = [tool for tool in tools if tool != SANITIZER or number < args.sanitizer_rounds]
                for tool in order[::-1] if number % 2 else order:
                    times[tool].append(milliseconds([*tools[tool], str(program.resolve())], scratch))
        bare = times.pop("bare")
        print(f"| {program.name} | {median(bare):,.0f} | {' | '.join(cell(each, bare) for each in times.values())} |",
              flush=True)


if __name__ == "__main__":
    main()
