#!/usr/bin/env python3
"""Run the programs of races/ on the simulator, under a preload that Clang built with ThreadSanitizer.

Each runs with both runtimes and both unwinders. It passes when the sanitizer is silent and the findings are those of
its `expect:` comments, as in the cases. The header comment `findings: vary` allows others too.
"""
import argparse
import ctypes
import itertools
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from check_cases import Case, compare, unmet_expectations

HERE = Path(__file__).resolve().parent
RACES = HERE / "races"
RUNTIMES = {"static": "-lcudart_static", "shared": "-lcudart"}
UNWINDERS = ["libunwind", "glibc"]
SANITIZER_OPTIONS = f"halt_on_error=1:atexit_sleep_ms=0:suppressions='{RACES}/suppressions.txt'"


def compile_support(folder: Path) -> list[str | Path]:
    """Returns what to link with."""
    def address(name: str) -> int:
        return ctypes.c_size_t.from_buffer(ctypes.CDLL("libdl.so.2")[name]).value

    names, output = ("dlsym", "dlvsym"), folder / "support.o"
    distances = [f"-DDISTANCE_TO_{name}={address(name) - address('dlerror')}" for name in names]
    subprocess.run(["clang", "-c", "-fPIC", *distances, RACES / "sanitizer_support.c", "-o", output], check=True)
    return [output, *(f"-Wl,--wrap={name}" for name in (*names, "dl_iterate_phdr", "munmap", "fork"))]


def run(case: Case, program: Path, unwinder: str, args: argparse.Namespace) -> list[str]:
    reports = f"{program}.{unwinder}"
    variables = {"LD_LIBRARY_PATH": f"{args.sim}:{args.sim}/libs", "LD_PRELOAD": str(args.library),
                 "GPULEAK_DIR": reports, "GPULEAK_UNWINDER": unwinder, "TSAN_OPTIONS": SANITIZER_OPTIONS,
                 # Given a temporary folder, the sanitizer takes code to be constant, and crashes when it is patched.
                 "TMPDIR": "/dev/null"}
    try:
        done = subprocess.run([program], env=os.environ | variables, capture_output=True, text=True, timeout=120)
    except subprocess.TimeoutExpired as error:
        return [str(error)]
    if done.returncode != 0 or "ThreadSanitizer" in done.stderr:
        return [f"ended with {done.returncode}\n{done.stdout}{done.stderr}"]
    done = subprocess.run([args.cli, "report", "--format", "json", reports], capture_output=True, text=True)
    judge = unmet_expectations if case.header("findings") == "vary" else compare
    return judge(case, json.loads(done.stdout)["findings"]) if done.stdout else [done.stderr]


def check(source: Path, folder: Path, support: list[str | Path], args: argparse.Namespace) -> dict[str, list[str]]:
    compiler, compiled = ["clang++", "-fsanitize=thread", "-pthread"], folder / f"{source.stem}.o"
    subprocess.run([*compiler, "-std=c++17", "-g", "-fPIE", f"-I{HERE}/cases", f"-I{args.cuda}/include", "-c", source,
                    "-o", compiled], check=True)
    for runtime, library in RUNTIMES.items():
        subprocess.run([*compiler, "-pie", compiled, *support, f"-L{args.sim}", "-lcuda", library, "-ldl",
                        "-o", compiled.with_suffix(f".{runtime}")], check=True)
    return {f"{source.stem} ({runtime}, {unwinder})": run(Case(source), compiled.with_suffix(f".{runtime}"), unwinder,
                                                          args)
            for runtime, unwinder in itertools.product(RUNTIMES, UNWINDERS)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pattern", nargs="?", default="*", help="the programs' names, with shell wildcards")
    for option in ("--library", "--cli", "--sim", "--cuda"):
        parser.add_argument(option, type=lambda text: Path(text).resolve(), required=True)
    args = parser.parse_args()
    if b"__tsan_write" not in args.library.read_bytes():
        parser.error(f"{args.library} was not built with -Db_sanitize=thread")
    results: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        support = compile_support(Path(scratch))
        sources = sorted(RACES.glob(f"{args.pattern}.cpp"))
        for found in pool.map(lambda source: check(source, Path(scratch), support, args), sources):
            results |= found
    for name, problems in results.items():
        for problem in problems:
            print(f"{name}: {problem}")
    failed = sum(map(bool, results.values()))
    print(f"{len(results) - failed} passed, {failed} failed")
    return 1 if failed or not results else 0


if __name__ == "__main__":
    sys.exit(main())
