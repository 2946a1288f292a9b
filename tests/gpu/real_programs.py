#!/usr/bin/env python3
"""Run real frameworks, MPI libraries and applications under gpuleak on a GPU, and check its verdict on each.

Each check prints one line. --keep saves a folder for each, with its ledgers, its report as text and as JSON, and what
the program printed. --rejudge reads such folders with another build of the command, and needs no GPU.
The MPI libraries and applications are unpacked folders below --apps; docs/figures.md says what each must hold.
"""
import argparse
import fnmatch
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from python_jobs import job_checks
from verdicts import (STATUS_FINDINGS, WORKLOADS, Check, Outcome, is_brief, mentions, never_prints, no_error,
                      no_warning, only, prints, read_findings)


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


def shell(command: str, folder: Path, cli: Path, wrap: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(["timeout", "-k5", "150", "bash", "-c", command], cwd=folder,
                          env=os.environ | {"WRAP": wrap, "CLI": str(cli)}, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")


def run(check: Check, folder: Path, cli: Path) -> list[str]:
    folder.mkdir()
    if (built := shell(check.prepare, folder, cli)).returncode:
        return [f"cannot build it: {built.stdout[-400:]}"]
    wrap = ["env", f"GPULEAK_DIR={folder}/reports", str(cli), "run", *check.options, "--fail-on", check.fail_on, "--"]
    done = shell(check.command, folder, cli, shlex.join(wrap))
    (folder / "output.txt").write_text(done.stdout)
    (folder / "status.txt").write_text(f"{done.returncode}\n")
    if check.results:
        (folder / "bare.txt").write_text(shell(check.command, folder, cli).stdout)
    return judge(check, folder, cli, afresh=False)


def judge(check: Check, folder: Path, cli: Path, afresh: bool) -> list[str]:
    """With `afresh`, a status that gpuleak chose is chosen again. The program's own stands."""
    if not (folder / "status.txt").exists():
        return ["it was not run"]
    output, status = (folder / "output.txt").read_text(), int((folder / "status.txt").read_text())
    (folder / "report.json").unlink(missing_ok=True)
    reported = shell(f"$CLI report --fail-on {check.fail_on} --format text -o report.text --format json -o report.json "
                     "reports", folder, cli)
    if not (folder / "report.json").exists():
        return [f"no report: {output[-400:]}{reported.stdout[-200:]}"]
    if afresh and status in (0, STATUS_FINDINGS):
        status = reported.returncode
    outcome = Outcome(status, output, (folder / "report.text").read_text(), read_findings(folder / "report.json"),
                      folder, cli)
    found = [verdict(outcome) for verdict in check.verdicts]
    if check.results:
        ours, bare = (re.findall(check.results, text) for text in (output, (folder / "bare.txt").read_text()))
        found.append("" if ours and ours == bare else f"results {ours}, but {bare} without gpuleak")
    if any(found):
        found += re.findall(r"(?m)^[\w.\[\]: ]*Error: .{0,200}", output)[-1:]  # Python's last words
    return [complaint for complaint in found if complaint]


@contextmanager
def busy_processes(count: int) -> Iterator[None]:
    spin = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(100000))"  # ends even if this one is killed
    with ExitStack() as running:
        for _ in range(count):
            running.callback(running.enter_context(subprocess.Popen([sys.executable, "-c", spin])).kill)
        yield


def chosen_checks(patterns: list[str], apps: Path, repeat: int) -> list[Check]:
    known = (*application_checks(apps), *python_checks(), *job_checks(), *mpi_checks(apps))
    checks = [check for check in known if any(fnmatch.fnmatch(check.name, pattern) for pattern in patterns)]
    return checks + [replace(check, name=f"{check.name}.{n}") for n in range(2, repeat + 1) for check in checks]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("patterns", nargs="*", default=["*"], help="check names, with shell wildcards")
    parser.add_argument("--cli", type=Path, default="build/report/gpuleak")
    parser.add_argument("--apps", type=Path, default="apps")
    saved = parser.add_mutually_exclusive_group()
    saved.add_argument("--keep", type=Path, metavar="FOLDER")
    saved.add_argument("--rejudge", type=Path, metavar="FOLDER", help="run nothing, and judge what --keep saved there")
    parser.add_argument("--jobs", type=int, default=4)
    parser.add_argument("--repeat", type=int, default=1, metavar="N", help="run each N times: NAME, NAME.2 and so on")
    parser.add_argument("--load", type=int, default=0, metavar="N", help="keep N more processes busy meanwhile")
    args = parser.parse_args()
    cli = args.cli.resolve()
    checks = chosen_checks(args.patterns, args.apps.resolve(), args.repeat)
    if args.rejudge:
        checks = [check for check in checks if (args.rejudge / check.name).is_dir()]
    with tempfile.TemporaryDirectory() as scratch, busy_processes(args.load), ThreadPoolExecutor(args.jobs) as pool:
        def attempt(check: Check) -> bool:
            start = time.monotonic()
            folder = Path(args.rejudge or scratch) / check.name
            found = judge(check, folder, cli, afresh=True) if args.rejudge else run(check, folder, cli)
            print(f"{check.name} ({time.monotonic() - start:.0f} s): {'; '.join(found) or 'ok'}\n", end="", flush=True)
            if args.keep:  # at once, so that a run that is cut short loses nothing
                shutil.rmtree(args.keep / check.name, ignore_errors=True)
                shutil.copytree(folder, args.keep / check.name, ignore=shutil.ignore_patterns("md.*"))
            return not found

        passed = sum(pool.map(attempt, checks))
    print(f"{passed} passed, {len(checks) - passed} failed")
    return 0 if checks and passed == len(checks) else 1


if __name__ == "__main__":
    sys.exit(main())
