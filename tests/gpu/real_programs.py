#!/usr/bin/env python3
"""Run real frameworks, MPI libraries and applications under gpuleak on a GPU, and check its verdict on each.

Each check prints one line. --keep saves every report, as text and as JSON, and what each program printed.
The MPI libraries and applications are unpacked folders below --apps; docs/figures.md says what each must hold.
"""
import argparse
import fnmatch
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

WORKLOADS = Path(__file__).resolve().parents[1] / "workloads"
JOBS = WORKLOADS / "python"
MOST_LINES_WHEN_CLEAN = 25
Finding = dict[str, Any]


@dataclass
class Outcome:
    status: int
    output: str
    text: str
    findings: list[Finding]

    def at(self, *severities: str) -> list[Finding]:
        return [finding for finding in self.findings if finding["severity"] in severities]


Verdict = Callable[[Outcome], str]  # gives the complaint, if there is one


@dataclass
class Check:
    name: str
    command: str  # bash; $WRAP is `gpuleak run ... --`, or empty for the bare run
    verdicts: list[Verdict]
    prepare: str = "true"
    options: list[str] = field(default_factory=list)
    results: str = ""  # a pattern for the output that must be the same as without gpuleak


def describe(findings: list[Finding]) -> str:
    return str([(f["kind"], f.get("resource"), f["owner"], (f.get("site") or {}).get("line")) for f in findings])


def no_error(outcome: Outcome) -> str:
    return f"status {outcome.status}, {describe(outcome.at('error'))}" if outcome.status or outcome.at("error") else ""


def no_warning(outcome: Outcome) -> str:
    return f"warned of {describe(outcome.at('warning'))}" if outcome.at("warning") else ""


def no_warning_but_of_size(outcome: Outcome) -> str:
    """Growth and running out of memory are left unjudged: correct jobs warm up, and some probe for a batch size."""
    others = [finding for finding in outcome.at("warning") if finding["kind"] not in ("growth", "out-of-memory")]
    return f"warned of {describe(others)}" if others else ""


def is_brief(outcome: Outcome) -> str:
    lines = len(outcome.text.splitlines())
    return f"{lines} lines" if lines > MOST_LINES_WHEN_CLEAN else ""


def only(severity: str, source: str, marker: str, **wanted: object) -> Verdict:
    """One finding of this severity stands in `source`, at the line that holds `marker`."""
    def verdict(outcome: Outcome) -> str:
        line = next(n for n, text in enumerate((WORKLOADS / source).read_text().splitlines(), 1) if marker in text)
        found = [f for f in outcome.at(severity)
                 if severity == "error" or (f.get("site") or {}).get("file", "").endswith(source)]
        right = len(found) == 1 and found[0]["site"]["line"] == line and wanted.items() <= found[0].items()
        return "" if right else f"wanted {wanted} at line {line}, got {describe(found)}"
    return verdict


def mentions(*words: str) -> Verdict:
    return lambda outcome: next((f"the report lacks {word!r}" for word in words if word not in outcome.text), "")


def prints(pattern: str) -> Verdict:
    return lambda outcome: "" if re.search(pattern, outcome.output) else f"the output lacks {pattern!r}"


def never_prints(pattern: str) -> Verdict:
    return lambda outcome: f"the output has {pattern!r}" if re.search(pattern, outcome.output) else ""


def python_checks() -> Iterator[Check]:
    python = f"$WRAP {sys.executable} {WORKLOADS}"
    for choice in ("triton", "jax", "cupy", "numba", "nccl"):
        yield Check(choice, f"XLA_PYTHON_CLIENT_PREALLOCATE=false {python}/frameworks.py {choice}",
                    [no_error, no_warning], results=r"(?m)^(?:True|[\d.]+)$")
    yield Check("train", f"{python}/train.py 2000", [no_error, no_warning, prints("us/step")])
    yield Check("train-tensors", f"{python}/train.py 2000", [no_error, no_warning], options=["--tensors"])
    yield Check("train-tensors-leak", f"{python}/train.py 2000 --leak",
                [no_error, only("warning", "train.py", "history.append", kind="growth"),
                 mentions("16 MiB at a time")], options=["--tensors"])
    yield Check("cupy-leak", f"{python}/keep_arrays.py", [no_error, only("warning", "keep_arrays.py", "kept.append")])
    yield Check("torch-out-of-memory", f"{python}/exhaust.py", [mentions("out-of-memory", "exhaust.py")])
    yield Check("torch-workers", f"{python}/workers.py", [no_error, no_warning], results=r"sum .*")


def job(arguments: str, settings: str = "") -> str:
    return f"SECS=3 {settings} $WRAP {sys.executable} {JOBS}/{arguments}"


def silent(name: str, command: str, *verdicts: Verdict) -> Check:
    return Check(name, command, [no_error, no_warning_but_of_size, *verdicts])


def job_checks() -> Iterator[Check]:
    for script, modes in (("train", ("ok", "cycle_ok", "exc_ok", "evaltotal_ok", "history")),
                          ("accel", ("ok", "sorted", "finder"))):
        for mode in modes:
            yield silent(f"job-{script}-{mode}", job(f"{script}.py {mode}"))
    for mode in ("reuse_ok", "graph_ok"):
        yield silent(f"job-streams-{mode}", job(f"streams.py {mode}"), prints("damaged: False"))
    yield silent("job-loader", job("loader.py"))
    yield silent("job-server", job("server.py"))
    yield silent("job-pytest", f"$WRAP {sys.executable} -m pytest -q -p no:cacheprovider {JOBS}/suite.py")
    yield silent("job-jax", job("jax_job.py", "XLA_PYTHON_CLIENT_PREALLOCATE=false"))
    yield silent("job-cupy", job("cupy_job.py"))
    yield silent("job-cupy-async", job("cupy_streams.py"), prints("damaged: False"))


def allocator_checks() -> Iterator[Check]:
    """PyTorch's usual allocator hardly ever frees. Under these settings the driver sees its tensors come and go."""
    stream_ordered = "PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync"
    for name, allocator, settings in (
            ("async", "cudaMallocAsync", stream_ordered),
            ("expandable", "expandable", "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True EMPTY_CACHE=1"),
            ("uncached", "uncached", "PYTORCH_NO_CUDA_MEMORY_CACHING=1")):
        in_use = prints(f"allocator: {allocator}")
        for network in ("resnet", "llama"):
            yield silent(f"torch-{name}-{network}", job(f"networks.py {network}", settings), in_use)
        # Without the cache a tensor needs cudaMalloc, which a capture forbids.
        for mode in ("reuse_ok",) if name == "uncached" else ("reuse_ok", "graph_ok"):
            yield silent(f"torch-{name}-{mode}", job(f"streams.py {mode}", settings), in_use, prints("damaged: False"))
    yield silent("torch-captured-step", job("captured_step.py"), prints("damaged: False"))
    yield Check("torch-async-reuse", job("streams.py reuse", stream_ordered), [mentions("freed-in-flight")])


def mpi_checks(apps: Path) -> Iterator[Check]:
    for name, setup, launcher in (("openmpi-smcuda", f". {apps}/mpi/env.sh", "mpirun -np 2"),
                                  ("openmpi-ucx", f"MPI_MODE=ucx . {apps}/mpi/env.sh", "mpirun -np 2"),
                                  ("mvapich", f". {apps}/mvapich/env.sh", "mpiexec -hosts 127.0.0.1 -n 2")):
        build = f"{setup}; nvcc -g {WORKLOADS}/exchange.cpp -o exchange -I$MPI_HOME/include -L$MPI_HOME/lib -lmpi"
        run = f"{setup}; $WRAP {launcher} ./exchange"
        leak = only("error", "exchange.cpp", "cudaMalloc(&in", kind="leak", bytes=4 << 20, ranks=[1])
        yield Check(name, f"{run} && echo exchanged", [no_error, is_brief], build, results="exchanged|return value.*")
        yield Check(f"{name}-churn", f"{run} --churn", [no_error, is_brief], build)
        yield Check(f"{name}-leak", f"{setup}; {launcher} $WRAP ./exchange --leak", [leak], build)
        if name == "openmpi-ucx":
            hooks = [prints("UCX saw 2 allocations and 1 frees"), never_prints("failed to install bistro"),
                     only("error", "ucx_events.cpp", "&lost", kind="leak")]
            yield Check("ucx-hooks", f"{setup}; UCX_MEM_LOG_LEVEL=debug $WRAP ./events", hooks,
                        f"{setup}; nvcc -g {WORKLOADS}/ucx_events.cpp -o events -L$MPI_HOME/lib -l:libucm.so.0 "
                        "-l:libucs.so.0")


def application_checks(apps: Path) -> Iterator[Check]:
    yield Check("gromacs", f"{apps}/gromacs/run.sh gpu && grep -m1 -A1 'Kinetic En' md.log", [no_error, no_warning],
                results=r"-?\d\.\d{3}(?=\d\de\+0)")
    yield Check("lammps", f"{apps}/lammps/run.sh gpu", [no_error, no_warning], results=r"(?m)^ +\d+ +\d\.\d{3}")
    package = find_spec("nvidia.nvshmem") if find_spec("nvidia") else None
    home = next(iter(package.submodule_search_locations or [])) if package else "/usr"
    build = (f"nvcc -g {WORKLOADS}/symmetric.cpp -o symmetric -I{home}/include -L{home}/lib -l:libnvshmem_host.so.3 "
             f"-Xlinker -rpath={home}/lib")
    run = ("NVSHMEM_REMOTE_TRANSPORT=none NVSHMEM_BOOTSTRAP_UID_SOCK_IFNAME=lo "
           f"LD_LIBRARY_PATH={home}/lib:$LD_LIBRARY_PATH $WRAP ./symmetric")
    yield Check("nvshmem", run, [no_error, no_warning], build, results="finalized")
    yield Check("nvshmem-leak", f"{run} --leak",
                [only("error", "symmetric.cpp", "nvshmem_calloc", resource="library-memory", bytes=4 << 20)], build)
    # With its proxy thread NVSHMEM crashes during the reset; without, in the call that follows.
    yield Check("nvshmem-reset", f"{run} --reset", [mentions("cudaDeviceReset", "NVSHMEM", "help:")], build)
    yield Check("nvshmem-reset-no-proxy", f"NVSHMEM_DISABLE_LOCAL_ONLY_PROXY=1 {run} --reset",
                [mentions("cudaDeviceReset"), only("error", "symmetric.cpp", "hostlib_finalize")], build)


def shell(command: str, folder: Path, wrap: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(["timeout", "-k5", "150", "bash", "-c", command], cwd=folder, env=os.environ | {"WRAP": wrap},
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          errors="replace")


def complaints(check: Check, folder: Path, cli: Path) -> list[str]:
    folder.mkdir(parents=True)
    if (built := shell(check.prepare, folder)).returncode:
        return [f"cannot build it: {built.stdout[-400:]}"]
    wrap = shlex.join(["env", f"GPULEAK_DIR={folder}/reports", str(cli), "run", *check.options, "--"])
    done = shell(check.command, folder, wrap)
    (folder / "output.txt").write_text(done.stdout)
    for form in ("text", "json"):
        shell(f"{cli} report --format {form} -o report.{form} reports", folder)
    if not (folder / "report.json").exists():
        return [f"no report: {done.stdout[-400:]}"]
    findings = json.loads((folder / "report.json").read_text())["findings"]
    outcome = Outcome(done.returncode, done.stdout, (folder / "report.text").read_text(), findings)
    found = [verdict(outcome) for verdict in check.verdicts]
    if check.results:
        ours, bare = (re.findall(check.results, text) for text in (done.stdout, shell(check.command, folder).stdout))
        found.append("" if ours and ours == bare else f"results {ours}, but {bare} without gpuleak")
    return [complaint for complaint in found if complaint]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("patterns", nargs="*", default=["*"], help="check names, with shell wildcards")
    parser.add_argument("--cli", type=Path, default="build/report/gpuleak")
    parser.add_argument("--apps", type=Path, default="apps")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--jobs", type=int, default=4)
    args = parser.parse_args()
    apps = args.apps.resolve()
    known = (*application_checks(apps), *python_checks(), *job_checks(), *allocator_checks(), *mpi_checks(apps))
    checks = [check for check in known if any(fnmatch.fnmatch(check.name, pattern) for pattern in args.patterns)]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(args.jobs) as pool:
        def attempt(check: Check) -> bool:
            start = time.monotonic()
            found = complaints(check, Path(scratch) / check.name, args.cli.resolve())
            print(f"{check.name} ({time.monotonic() - start:.0f} s): {'; '.join(found) or 'ok'}", flush=True)
            return not found

        passed = sum(pool.map(attempt, checks))
        if args.keep:
            shutil.copytree(scratch, args.keep, dirs_exist_ok=True, ignore=shutil.ignore_patterns("md.*"))
    print(f"{passed} passed, {len(checks) - passed} failed")
    return 0 if checks and passed == len(checks) else 1


if __name__ == "__main__":
    sys.exit(main())
