#!/usr/bin/env python3
"""Time programs on a GPU bare, under gpuleak and under compute-sanitizer, side by side.

Rounds are interleaved and their order rotates, so drift falls on all alike. Each cell is the median over the rounds,
with the lowest and highest. A ratio is the median of each round's own ratio.
"""
import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

WORKLOADS = Path(__file__).resolve().parents[1] / "workloads"
SANITIZER = "compute-sanitizer"
Times = dict[str, float]


@dataclass
class Workload:
    command: str  # bash; $WRAP is the tool
    slow_command: str  # less work, for compute-sanitizer
    parse: Callable[[str], Times]
    tools: tuple[str, ...] = ("bare", "gpuleak", SANITIZER)


def parse_calls(output: str) -> Times:
    return {f"{name}, ns": float(value) for name, value in re.findall(r"(?m)^([a-z].*?) {2,}(\d+)$", output)}


def parse_training(output: str) -> Times:
    return {"training step, us": float(value) for value in re.findall(r"(\d+) us/step", output)}


def parse_gromacs(output: str) -> Times:
    return {"GROMACS, s per simulated ns": 86400 / float(v) for v in re.findall(r"Performance: +([\d.]+)", output)}


def workloads(apps: Path) -> dict[str, Workload]:
    train = f"$WRAP {sys.executable} {WORKLOADS}/train.py"
    gromacs = f"{apps}/gromacs/run.sh gpu -resethway -nsteps"
    return {
        "calls": Workload("$WRAP ./calls 2", "$WRAP ./calls 40", parse_calls),
        "train": Workload(f"{train} 600", f"{train} 20", parse_training, ("bare", "gpuleak", "--tensors", SANITIZER)),
        "gromacs": Workload(f"{gromacs} 20000", f"{gromacs} 200", parse_gromacs),
    }


def measure(workload: Workload, wrappers: dict[str, str], rounds: int, slow_rounds: int,
            folder: Path) -> dict[str, dict[str, list[float]]]:
    rows: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for number in range(rounds):
        tools = [tool for tool in workload.tools if tool != SANITIZER or number < slow_rounds]
        for tool in tools[number % len(tools):] + tools[:number % len(tools)]:
            command = workload.slow_command if tool == SANITIZER else workload.command
            done = subprocess.run(["bash", "-c", command], cwd=folder, env=os.environ | {"WRAP": wrappers[tool]},
                                  stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
            times = workload.parse(done.stdout)
            if not times:
                sys.exit(f"`{command}` under {tool} gave no time:\n{done.stdout[-2000:]}")
            for name, value in times.items():
                rows[name][tool].append(value)
    return rows


def cell(values: list[float], bare: list[float]) -> str:
    if not values:
        return "not run"
    ratio = "" if values is bare else f" = {statistics.median(v / b for v, b in zip(values, bare)):.3f}x"
    return f"{statistics.median(values):,.0f} ({min(values):,.0f}-{max(values):,.0f}){ratio}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=["calls", "train"], help="of: calls, train, gromacs")
    parser.add_argument("--library", type=Path, default="build/interpose/libgpuleak.so")
    parser.add_argument("--apps", type=Path, default="apps", help="holds gromacs/run.sh")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--sanitizer-rounds", type=int, default=2)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        preload = f"env GPULEAK_DIR={scratch}/reports LD_PRELOAD={args.library.resolve()}"
        wrappers = {"bare": "", "gpuleak": preload, "--tensors": f"{preload} GPULEAK_TENSORS=1",
                    SANITIZER: f"{SANITIZER} --leak-check full --print-limit 1"}
        if "calls" in args.names:
            subprocess.run(["nvcc", "-O2", "-arch=native", WORKLOADS / "calls.cu", "-o", f"{scratch}/calls"], check=True)
        for name in args.names:
            workload = workloads(args.apps.resolve())[name]
            print(f"\n| {name} | " + " | ".join(workload.tools) + " |\n" + "|---" * (len(workload.tools) + 1) + "|")
            for row, times in measure(workload, wrappers, args.rounds, args.sanitizer_rounds, Path(scratch)).items():
                cells = (cell(times[tool], times["bare"]) for tool in workload.tools)
                print(f"| {row} | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
