#!/usr/bin/env python3
"""Run the fuzzers, from seeds that the current preload and command have just written."""
import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
READERS = ["ledger", "process", "report", "suppressions", "elf"]
# Between them they fill every part of a record.
CASES = ["killed", "growth", "out_of_memory", "leak_handles", "leak_then_exit_fast", "ipc_freed_while_imported",
         "reset_then_use_stream", "shutdown_driver", "wrong_free", "use_after_fork"]
MOST_ENTRIES = {"findings": 2, "paths": 2, "sites": 1, "peaks": 1, "holders": 2, "values": 4}
SMALL_LIBRARY = "int cudaFree(void* p) { return p != 0; } static int inner() { return 1; } int (*outer)() = inner;"


def trimmed(ledger: bytes) -> bytes:
    """Most of a new ledger is unused, and changes there would test nothing. Its header states its length."""
    length = min(len(ledger), len(ledger.rstrip(b"\0")) + 2048)
    return ledger[:16] + length.to_bytes(8, sys.byteorder) + ledger[24:length]


def shortened(value: Any, key: str = "") -> Any:
    """A run takes as long as its input is, and a list's later entries reach no other code."""
    if isinstance(value, dict):
        return {name: shortened(inner, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [shortened(inner) for inner in value[:MOST_ENTRIES.get(key)]]
    return value


def with_packed_path(report: Any) -> Any:
    """As if its first finding had more paths than are stored in full."""
    finding = report["findings"][0]
    path = {key: finding[key] for key in ["severity", "count", "bytes", "shares", "calls", "stacks"]}
    event, frames = next(iter(path["stacks"].items()))
    packed = path | {"calls": {event: 0}, "stacks": {event: list(range(len(frames)))}}
    finding["paths"] = [path]
    finding["more_paths"] = {"calls": [path["calls"][event]], "frames": frames, "paths": [packed]}
    return report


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
        done = subprocess.run([cli, "report", "--format", "json", folder], capture_output=True)
        report = shortened(json.loads(done.stdout))
        if folder.name.startswith("wrong_free"):
            report = with_packed_path(report)
        (corpus / "report" / folder.name).write_text(json.dumps(report, separators=(",", ":")))
    for file in HERE.parent.glob("unit/*/fixtures/*.ledger"):
        (corpus / "ledger" / file.name).write_bytes(trimmed(file.read_bytes()))
    subprocess.run(["gcc", "-x", "c", "-", "-shared", "-nostdlib", "-Wl,-z,noseparate-code,-z,norelro", "-o",
                    corpus / "elf/small.so"], input=SMALL_LIBRARY, text=True, check=True)


def fuzz(program: Path, seeds: Path, seconds: int) -> bool:
    if not any(seeds.iterdir()):
        print(f"{program.name}: no seed was made; see whether the cases pass")
        return False
    # Older sanitizers crash at start-up under the address randomisation of newer kernels.
    can_fix_addresses = subprocess.run(["setarch", "-R", "true"], capture_output=True).returncode == 0
    # The default schedule and ASan's stack for each allocation would take more time than the code under test.
    done = subprocess.run([*(["setarch", "-R"] if can_fix_addresses else []), str(program), "-seed=1", "-timeout=60",
                           "-entropic=0", f"-max_total_time={seconds}", f"-artifact_prefix={program}-", str(seeds)],
                          env=os.environ | {"ASAN_OPTIONS": "malloc_context_size=2:quarantine_size_mb=32"},
                          stderr=subprocess.PIPE, text=True, errors="replace")
    lines = done.stderr.splitlines()
    if done.returncode:
        lines = [line for line in lines if not re.match(r"#\d+\s|\"", line)][-100:]
    else:
        lines = [line for line in lines if re.match(r"#\d+\s+DONE", line)]
    print(f"{program.name}:", "\n".join(lines), flush=True)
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
