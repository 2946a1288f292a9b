#!/usr/bin/env python3
"""Run the fuzzers, from seeds that the current preload and command have just written."""
import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
READERS = ["ledger", "process", "report", "suppressions", "elf"]
# Between them they fill every part of a record.
CASES = ["killed", "growth", "out_of_memory", "leak_handles", "leak_then_exit_fast", "ipc_freed_while_imported",
         "reset_then_use_stream", "shutdown_driver", "wrong_free", "use_after_fork"]
SMALL_LIBRARY = "int cudaFree(void* p) { return p != 0; } static int inner() { return 1; } int (*outer)() = inner;"


def trimmed(ledger: bytes) -> bytes:
    """Most of a new ledger is unused, and changes there would test nothing. Its header states its length."""
    length = min(len(ledger), len(ledger.rstrip(b"\0")) + 2048)
    return ledger[:16] + length.to_bytes(8, sys.byteorder) + ledger[24:length]


def make_seeds(build: Path, cuda: Path, corpus: Path) -> None:
    shutil.copytree(HERE / "seeds", corpus)
    for reader in READERS:
        (corpus / reader).mkdir(exist_ok=True)
    runs, cli = corpus / "runs", build / "report/gpuleak"
    subprocess.run([sys.executable, HERE.parent / "check_cases.py", "--keep", runs, "--sim", build / "tests/sim",
                    "--cli", cli, "--library", build / "interpose/libgpuleak.so", "--cuda", cuda, *CASES],
                   capture_output=True)
    for folder in runs.glob("*.shared.reports"):
        for file in folder.glob("*.json"):
            shutil.copy(file, corpus / "process")
        for file in folder.glob("*.ledger"):
            (corpus / "ledger" / file.name).write_bytes(trimmed(file.read_bytes()))
        subprocess.run([cli, "report", "--format", "json", "-o", corpus / "report" / folder.name, folder],
                       capture_output=True)
    subprocess.run(["gcc", "-x", "c", "-", "-shared", "-nostdlib", "-Wl,-z,noseparate-code,-z,norelro", "-o",
                    corpus / "elf/small.so"], input=SMALL_LIBRARY, text=True, check=True)


def fuzz(program: Path, seeds: Path, seconds: int) -> bool:
    if not any(seeds.iterdir()):
        print(f"{program.name}: no seed was made; see whether the cases pass")
        return False
    # Older sanitizers crash at start-up under the address randomisation of newer kernels.
    can_fix_addresses = subprocess.run(["setarch", "-R", "true"], capture_output=True).returncode == 0
    done = subprocess.run([*(["setarch", "-R"] if can_fix_addresses else []), str(program), "-seed=1", "-timeout=60",
                           f"-max_total_time={seconds}", f"-artifact_prefix={program}-", str(seeds)],
                          stderr=subprocess.PIPE, text=True, errors="replace")
    lines = [line for line in done.stderr.splitlines() if not re.match(r"#\d+\s|\"", line)]
    print(f"{program.name}:", "\n".join(lines[-100:] if done.returncode else lines[-1:]), flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", default=READERS, help=f"any of {', '.join(READERS)}")
    parser.add_argument("--build", type=Path, required=True, help="an ordinary build, for the seeds")
    parser.add_argument("--cuda", type=Path, required=True)
    parser.add_argument("--fuzzers", type=Path, required=True, help="their folder; a failing input is left there")
    parser.add_argument("--seconds", type=int, required=True)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        corpus = Path(scratch, "corpus")
        make_seeds(args.build, args.cuda, corpus)
        results = list(pool.map(lambda name: fuzz(args.fuzzers / name, corpus / name, args.seconds), args.readers))
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
