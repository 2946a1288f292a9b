#!/usr/bin/env python3
"""Measure the recorder's own costs on the simulator: time for each call, thread and fork, memory, exit and report.

Bare and preloaded runs alternate. A time is the median of the rounds' differences, with the lowest and highest.
"""
import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

CALLS = 2_000_000
HOST_BUFFERS = 8


@dataclass
class Run:
    printed: float
    ended: float  # on the monotonic clock
    resident_bytes: int


@dataclass
class Bench:
    build: Path
    program: Path
    reports: Path
    rounds: int

    def environment(self, preloaded: bool) -> dict[str, str]:
        preload = {"LD_PRELOAD": str(self.build / "interpose/libgpuleak.so")} if preloaded else {}
        return {"LD_LIBRARY_PATH": str(self.build / "tests/sim"), "GPULEAK_DIR": str(self.reports),
                "GPULEAK_QUIET": "1", "GPULEAK_SIM_MEMORY": str(1 << 40)} | preload

    def run(self, preloaded: bool, *arguments: object) -> Run:
        shutil.rmtree(self.reports, ignore_errors=True)
        printed, resident = subprocess.run([self.program, *map(str, arguments)], env=self.environment(preloaded),
                                           stdout=subprocess.PIPE, check=True).stdout.split()
        return Run(float(printed), time.monotonic(), int(resident))

    def run_apart(self, copies: int, preloaded: bool, *arguments: object) -> float:
        """The median of what that many processes print, which run at once."""
        processes = [subprocess.Popen([self.program, *map(str, arguments)], env=self.environment(preloaded),
                                      stdout=subprocess.PIPE) for _ in range(copies)]
        return statistics.median(float(process.communicate()[0].split()[0]) for process in processes)

    def added(self, measure: Callable[[bool], float]) -> list[float]:
        return [measure(True) - measure(False) for _ in range(self.rounds)]

    def start_up_ms(self, preloaded: bool) -> float:
        start = time.perf_counter()
        for _ in range(100):
            subprocess.run(["/bin/true"], env=self.environment(preloaded), check=True)
        return (time.perf_counter() - start) * 10


def spread(values: list[float], digits: int = 0) -> str:
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def row(name: str, value: str) -> None:
    print(f"| {name} | {value} |", flush=True)


def time_calls(bench: Bench, threads: int) -> None:
    backtrace = [bench.run(False, "backtrace", CALLS // 100, 1).printed for _ in range(bench.rounds)]
    row("One glibc backtrace, 20 frames", f"{spread(backtrace)} ns")
    calls = {"memory": "an allocation or free", "event": "an event's create or destroy", "use": "a memset"}
    for what, name in calls.items():
        ways: dict[str, Callable[[bool], float]] = {
            f"Added to {name}": lambda preloaded: bench.run(preloaded, what, CALLS, 1).printed,
            f"The same in {threads} threads": lambda preloaded: bench.run(preloaded, what, CALLS, threads).printed,
            # They share nothing, so this is what busy cores cost by themselves.
            f"The same in {threads} processes": lambda preloaded: bench.run_apart(threads, preloaded, what, CALLS, 1)}
        rounds = [[measure(True) - measure(False) for measure in ways.values()] for _ in range(bench.rounds)]
        for way, added in zip(ways, zip(*rounds)):
            row(way, f"{spread(list(added))} ns")
    row("Added to the start of a program without CUDA", f"{spread(bench.added(bench.start_up_ms), 2)} ms")


def time_short_lives(bench: Bench) -> None:
    for what, count, at_once in (("threads", 10_000, 1), ("threads", 10_000, 16), ("forks", 1000, 1)):
        rounds = [[bench.run(preloaded, what, count, at_once).printed for preloaded in (False, True)]
                  for _ in range(bench.rounds)]
        ratio = spread([ours / bare for bare, ours in rounds], 2)
        row(f"{count:,} short {what}, {at_once} at a time",
            f"{ratio} times the bare {statistics.median(bare for bare, _ in rounds):.2f} s")


def measure_dead_stacks(bench: Bench) -> None:
    for stacks in (100_000, 1_000_000, 10_000_000):
        added = bench.run(True, "release", stacks, stacks).resident_bytes
        ledger = sum(file.stat().st_size for file in bench.reports.glob("*.ledger"))
        added -= bench.run(False, "release", 1, 1).resident_bytes
        row(f"{stacks:,} distinct paths, nothing live",
            f"a ledger of {ledger / 2**20:.0f} MiB, {added / 2**20:.0f} MiB in all")


def time_free(bench: Bench) -> None:
    cases = {"free-no-cuda": "without CUDA", "free-pinned": "with pinned memory held",
             "free-registered": "with registered heap memory held"}
    for what, name in cases.items():
        # A process's memory layout moves its time by more than the preload may, so a round is the best of several.
        times = [[bench.run(preloaded, what, CALLS, HOST_BUFFERS).printed for preloaded in (False, True) * 8]
                 for _ in range(bench.rounds)]
        bare, ours = ([min(round_times[side::2]) for round_times in times] for side in (0, 1))
        added = [with_preload - without for with_preload, without in zip(ours, bare)]
        row(f"Added to a malloc and free, {name}", f"{spread(added, 2)} ns, on {statistics.median(bare):.2f} ns")


def measure_scale(bench: Bench, largest: int) -> None:
    for pairs in (1_000_000, 100_000_000):
        added = bench.run(True, "event", 2 * pairs, 1).resident_bytes - bench.run(False, "event", 2, 1).resident_bytes
        row(f"Memory added after {pairs:,} pairs", f"{added / 2**20:.1f} MiB")
    for resources in (largest // 10, largest):
        bare = bench.run(False, "hold", resources, resources // 100)
        ours = bench.run(True, "hold", resources, resources // 100)
        start = time.monotonic()
        subprocess.run([bench.build / "report/gpuleak", "report", "--fail-on", "never", bench.reports], check=True,
                       stdout=subprocess.DEVNULL)
        added = ours.resident_bytes - bare.resident_bytes
        row(f"{resources:,} live resources, {resources // 100:,} stacks",
            f"exit {ours.ended - ours.printed:.2f} s, report {time.monotonic() - start:.2f} s, "
            f"{added / resources:.0f} B each with the stacks")
    resources = largest // 10
    added = bench.run(True, "hold", resources, 1).resident_bytes - bench.run(False, "hold", resources, 1).resident_bytes
    row(f"{resources:,} live resources, one stack", f"{added / resources:.0f} B each")


def time_search(bench: Bench) -> None:
    heaps = [("table", 1, 64), ("table", 1024, 1 << 20), ("table", 1024, 1024), ("table", 1024, 64), ("list", 1024, 64)]
    for shape, mebibytes, block_bytes in heaps:
        def exit_ms(preloaded: bool) -> float:
            run = bench.run(preloaded, shape, mebibytes, block_bytes)
            return (run.ended - run.printed) * 1000

        resident = bench.run(False, shape, mebibytes, block_bytes).resident_bytes
        added = [-exit_ms(False) + exit_ms(True) for _ in range(bench.rounds)]
        report = subprocess.run([bench.build / "report/gpuleak", "report", "--format", "json", bench.reports],
                                stdout=subprocess.PIPE, check=False).stdout
        row(f"Added to the exit, with {mebibytes:,} MiB in a {shape} of blocks of {block_bytes:,} B",
            f"{spread(added)} ms at {resident / 2**30:.2f} GiB resident: {json.loads(report)['findings'][0]['reach']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parts = ["calls", "lives", "free", "scale", "stacks", "search"]
    parser.add_argument("parts", nargs="*", default=parts, help=f"of: {', '.join(parts)}")
    parser.add_argument("--build", type=Path, default="build")
    parser.add_argument("--cuda", type=Path, default="/usr/local/cuda")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--largest", type=int, default=10_000_000, help="the most live resources")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        def compiled(name: str, library: str) -> Path:
            subprocess.run(["g++", "-std=c++20", "-O2", "-g", f"-I{args.cuda}/include",
                            Path(__file__).with_name(f"{name}.cpp"), "-o", f"{scratch}/{name}",
                            f"-L{args.build}/tests/sim", library, "-ldl", "-pthread"], check=True)
            return Path(scratch, name)

        bench = Bench(args.build.resolve(), compiled("recorder_costs", "-lcuda"), Path(scratch, "reports"), args.rounds)
        print("| On the simulator | Measured |\n|---|---|")
        if "calls" in args.parts:
            time_calls(bench, args.threads)
        if "lives" in args.parts:
            time_short_lives(replace(bench, program=compiled("short_lives", "-lcudart_static")))
        if "free" in args.parts:
            time_free(bench)
        if "scale" in args.parts:
            measure_scale(bench, args.largest)
        if "stacks" in args.parts:
            measure_dead_stacks(bench)
        if "search" in args.parts:
            time_search(bench)


if __name__ == "__main__":
    main()
