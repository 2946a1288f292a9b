#!/usr/bin/env python3
"""Measure the command on very many findings, and on one finding with very many call paths.

The programs run on the simulator, under the preload. One leaks at each of its lines. The other leaks at one line, which
it reaches through about 20 frames.
"""
import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

MAIN = """
int main() {
  CUcontext context;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  leak();
}
"""
OTHER_FORMATS = ["html", "sarif", "junit", "gitlab", "github", "markdown", "prometheus"]
CLEAN, FINDINGS = 0, 23


def leaking_lines(count: int) -> str:
    starts = range(0, count, 20)
    lines = []
    for start in starts:
        calls = [f"  cuMemAlloc(&block, {256 + line});" for line in range(start, min(start + 20, count))]
        lines += [f"void part_{start}() {{", *calls, "}"]
    return "\n".join([*lines, "void leak() {", *(f"  part_{start}();" for start in starts), "}"])


def leaking_paths(count: int) -> str:
    """Each bit of a path's number chooses between two calls."""
    levels = count.bit_length()
    lines = ["void level_0(int) {", "  cuMemAlloc(&block, 256);", "}"]
    for level in range(levels):
        lines += [f"void level_{level + 1}(int path) {{", f"  if (path % 2 == 0) level_{level}(path / 2);",
                  f"  if (path % 2 == 1) level_{level}(path / 2);", "}"]
    return "\n".join([*lines, "void leak() {", f"  for (int path = 0; path < {count}; ++path)",
                      f"    level_{levels}(path);", "}"])


class Scenario:
    """One program, and the folder in which it runs."""

    def __init__(self, title: str, folder: Path, args: argparse.Namespace) -> None:
        self.title, self.folder, self.build, self.cuda = title, folder, args.build.resolve(), args.cuda
        folder.mkdir()

    def record(self, source: str, run: str) -> None:
        sim = self.build / "tests/sim"
        (self.folder / "app.cpp").write_text(f"#include <cuda.h>\nCUdeviceptr block;\n{source}{MAIN}")
        subprocess.run(["g++", "-g", f"-I{self.cuda}/include", "app.cpp", "-o", run + ".app", f"-L{sim}", "-lcuda"],
                       cwd=self.folder, check=True)
        variables = {"LD_PRELOAD": str(self.build / "interpose/libgpuleak.so"), "LD_LIBRARY_PATH": str(sim),
                     "GPULEAK_DIR": run, "GPULEAK_QUIET": "1"}
        subprocess.run([f"./{run}.app"], cwd=self.folder, env=variables, check=True)

    def measure(self, task: str, arguments: str, status: int, output: str = "out") -> None:
        start = time.monotonic()
        with open(self.folder / output, "w") as file:
            child = subprocess.Popen([self.build / "report/gpuleak", *arguments.split()], cwd=self.folder, stdout=file)
            _, ending, usage = os.wait4(child.pid, 0)
        wall = time.monotonic() - start
        child.returncode = os.waitstatus_to_exitcode(ending)
        if child.returncode != status:
            raise SystemExit(f"gpuleak {arguments} gave the status {child.returncode}, not {status}")
        size = (self.folder / output).stat().st_size
        print(f"| {self.title} | {task} | {usage.ru_utime + usage.ru_stime:.2f} s | {wall:.2f} s | "
              f"{usage.ru_maxrss / 1024:,.0f} MiB | {size / 2**20:.1f} MiB |", flush=True)

    def measure_all(self, source: str, formats: list[str]) -> None:
        self.record(source, "run")
        self.measure("Text", "report run", FINDINGS)
        self.measure("JSON", "report run --format json", FINDINGS, "known.json")
        for name in formats:
            self.measure(f"`--format {name}`", f"report run --format {name}", FINDINGS)
        self.measure("Generating suppressions", "report run --format suppressions", FINDINGS, "all.supp")
        self.measure("With those suppressions", "report run --suppressions all.supp", CLEAN)
        self.measure("With the JSON as baseline", "report run --baseline known.json", CLEAN)
        self.measure("`diff` with the JSON", "diff known.json run", CLEAN)
        self.record("\n" + source, "moved")
        self.measure("The baseline, after each line has moved", "report moved --baseline known.json", CLEAN)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--findings", nargs="*", type=int, default=[10_000, 40_000],
                        help="the first is also written in every other format")
    parser.add_argument("--paths", nargs="*", type=int, default=[100_000])
    parser.add_argument("--build", type=Path, default="build")
    parser.add_argument("--cuda", type=Path, default="/usr/local/cuda")
    args = parser.parse_args()
    print("| Input | Task | CPU | Wall | Peak RSS | Output |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for count in args.findings:
            scenario = Scenario(f"{count:,} findings", Path(scratch, f"findings{count}"), args)
            scenario.measure_all(leaking_lines(count), OTHER_FORMATS if count == args.findings[0] else [])
        for count in args.paths:
            scenario = Scenario(f"{count:,} paths to one line", Path(scratch, f"paths{count}"), args)
            scenario.measure_all(leaking_paths(count), [])


if __name__ == "__main__":
    main()
