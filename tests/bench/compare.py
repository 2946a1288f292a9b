#!/usr/bin/env python3
"""Time programs on a GPU bare, under gpuleak and under compute-sanitizer, side by side.

A machine's speed drifts by more than gpuleak costs. So one copy of the program runs under each tool, all on the same
processors, and they take turns at short rounds. That is repeated with fresh processes, since a process's memory layout
matters too. A time is the median over the launches of each launch's median. A ratio is the same of each round's ratio
to the bare round beside it, with the lowest and highest launch.
"""
import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median

WORKLOADS = Path(__file__).resolve().parents[1] / "workloads"
SANITIZER = "compute-sanitizer"
Rounds = dict[str, dict[str, list[float]]]  # by row, then by tool


@dataclass
class Workload:
    command: str  # bash; $WRAP is the tool. For each line on stdin it prints one that `pattern` matches
    slow_command: str  # less work in a round, for compute-sanitizer
    pattern: str  # gives `time`, and `row` if there are several
    unit: str
    turns: int
    processors: int
    tools: tuple[str, ...] = ("bare", "gpuleak", SANITIZER)
    rows: int = 1  # the program measures each in turn


def workloads(apps: Path) -> dict[str, Workload]:
    train = f"$WRAP {sys.executable} {WORKLOADS}/train.py --paced"
    llama = f"$WRAP {sys.executable} {WORKLOADS}/python/bench.py"
    gromacs = f"{sys.executable} {Path(__file__).resolve().with_name('paced_gromacs.py')}"
    mdrun = f"{apps}/gromacs/run.sh gpu"
    return {
        "calls": Workload("$WRAP ./calls 4 paced", "$WRAP ./calls 40 paced", r"(?P<row>[a-z].*?) {2,}(?P<time>\d+)$",
                          "ns", 12 * 21, 2, rows=12),
        "train": Workload(f"{train} 20", f"{train} 3", r"(?P<time>\d+) us/step", "us a step", 31, 4,
                          ("bare", "gpuleak", "--tensors", SANITIZER)),
        "llama": Workload(llama, llama, r"(?P<row>train|generate) (?P<time>\d+) us", "us a step or token", 2 * 24, 4,
                          ("bare", "gpuleak"), rows=2),
        "gromacs": Workload(f"{gromacs} 800 {mdrun}", f"{gromacs} 100 {mdrun}", r"(?P<time>[\d.]+) us/step",
                            "us a step", 36, 4),
    }


def take_turn(process: subprocess.Popen[str], pattern: str) -> re.Match[str]:
    assert process.stdin and process.stdout
    print(file=process.stdin, flush=True)
    for line in process.stdout:
        if match := re.match(pattern, line):
            return match
    raise SystemExit(f"{process.args!r} ended without printing a time")


def launch(workload: Workload, wrappers: dict[str, str], tools: list[str], folder: str) -> Rounds:
    rounds: Rounds = defaultdict(lambda: defaultdict(list))
    processors = ",".join(map(str, sorted(os.sched_getaffinity(0))[-workload.processors:]))
    pinned_shell = ["taskset", "-c", processors, "bash", "-c"]
    with ExitStack() as running:
        processes = [running.enter_context(subprocess.Popen(
            [*pinned_shell, workload.slow_command if tool == SANITIZER else workload.command],
            cwd=folder, env=os.environ | {"WRAP": wrappers[tool]}, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            text=True)) for tool in tools]
        order = list(zip(tools, processes))
        for turn in range(workload.turns):
            # Every row gets every order.
            first = turn // workload.rows % len(order)
            for tool, process in order[first:] + order[:first]:
                match = take_turn(process, workload.pattern)
                rounds[match.groupdict().get("row", "all")][tool].append(float(match["time"]))
        for process in processes:
            process.communicate()
    return rounds


def cell(launches: list[dict[str, list[float]]], tool: str) -> str:
    ran = [times for times in launches if times[tool]]
    if not ran:
        return "not run"
    time = median(median(times[tool]) for times in ran)
    text = f"{time:,.0f}" if time >= 100 else f"{time:.3f}"
    ratios = [median(ours / bare for ours, bare in zip(times[tool], times["bare"])) for times in ran]
    digits = 1 if tool == SANITIZER else 3
    spread = f"{median(ratios):.{digits}f}x ({min(ratios):.{digits}f} to {max(ratios):.{digits}f})"
    return text if tool == "bare" else f"{text} = {spread}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=["calls", "train"], help="of: calls, train, llama, gromacs")
    parser.add_argument("--library", type=Path, default="build/interpose/libgpuleak.so")
    parser.add_argument("--earlier", type=Path, help="another build's preload, to time in the same rounds")
    parser.add_argument("--apps", type=Path, default="apps", help="holds gromacs/run.sh")
    parser.add_argument("--launches", type=int, default=5)
    parser.add_argument("--sanitizer-launches", type=int, default=2)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        def under(library: Path) -> str:
            return f"env GPULEAK_DIR={scratch}/reports LD_PRELOAD={library.resolve()}"

        earlier = {"earlier": under(args.earlier)} if args.earlier else {}
        wrappers = {"bare": "", "gpuleak": under(args.library), "--tensors": f"{under(args.library)} GPULEAK_TENSORS=1",
                    SANITIZER: f"{SANITIZER} --leak-check full --print-limit 1"} | earlier
        if "calls" in args.names:
            subprocess.run(["nvcc", "-O2", "-arch=native", WORKLOADS / "calls.cu", "-o", "calls"], cwd=scratch,
                           check=True)
        for name in args.names:
            workload = workloads(args.apps.resolve())[name]
            workload.tools += tuple(earlier)
            launches = []
            for number in range(args.launches):
                tools = [tool for tool in workload.tools if tool != SANITIZER or number < args.sanitizer_launches]
                launches.append(launch(workload, wrappers, tools[::-1] if number % 2 else tools, scratch))
            print(f"\n| {name}, {workload.unit} | {' | '.join(workload.tools)} |")
            print("|---" * (len(workload.tools) + 1) + "|")
            for row in launches[0]:
                cells = (cell([rounds[row] for rounds in launches], tool) for tool in workload.tools)
                print(f"| {row} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
