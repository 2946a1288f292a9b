"""What the tests of growth, the live view and the HTML report share."""

import contextlib
import importlib.util
import os
import shutil
import subprocess
from pathlib import Path

import pytest

SOURCES = Path(__file__).resolve().parent / "views"
MIB = 1 << 20
STEPS = 600
CALLS = {"device-memory": "cudaMalloc(", "pool-memory": "cudaMallocAsync(", "pinned-memory": "cudaMallocHost(",
         "stream": "cudaStreamCreate(", "event": "cudaEventCreate("}

built: dict[str, Path] = {}


def need(module, *programs):
    """Skips the test without them, except in CI."""
    missing = [program for program in programs if not shutil.which(program)]
    if importlib.util.find_spec(module) is None:
        missing.append(f"python3-{module}")
    if missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"install {' and '.join(missing)}")
    return importlib.import_module(module)


def build_once(bench, source, name, **options):
    """Puts the file into the test's folder, and compiles it only the first time."""
    if (bench.folder / name).exists():
        return bench.folder / name
    if name in built and built[name].exists():
        return Path(shutil.copy(built[name], bench.folder / name))
    built[name] = bench.compile(SOURCES / source, name, **options)
    return built[name]


def clock(bench):
    return build_once(bench, "clock.cpp", "libclock.so", runtime=None, shared=True)


def holder(bench):
    clock(bench)
    return build_once(bench, "holder.cpp", "holder", flags=["-lclock"])


def line_with(text, path=SOURCES / "holder.cpp"):
    [number] = [number for number, line in enumerate(path.read_text().splitlines(), 1) if text in line]
    return number


def counts(shape, steps=STEPS):
    return "".join(f"{int(shape(step))}\n" for step in range(steps))


def run_holder(bench, shape, resource="device-memory", seconds_a_step=1, leak=False, **variables):
    command = [holder(bench), resource, seconds_a_step, *(["leak"] if leak else [])]
    done = bench.execute(command, bench.preloaded(**variables), input=counts(shape))
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


class LiveHolder:
    def __init__(self, process):
        self.process = process

    def follow(self, shape, steps=STEPS):
        self.process.stdin.write(counts(shape, steps) + "?\n")
        self.process.stdin.flush()
        assert self.process.stdout.readline() == "done\n"

    def finish(self):
        self.process.stdin.close()
        assert self.process.wait(timeout=120) == 0

    def kill(self):
        self.process.kill()
        self.process.wait()


@contextlib.contextmanager
def live_holder(bench, resource="device-memory", **variables):
    command = [holder(bench), resource, "1"]
    with subprocess.Popen(command, env=bench.preloaded(**variables), cwd=bench.folder, text=True, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        try:
            yield LiveHolder(process)
        finally:
            process.kill()


def of_kind(report, kind):
    return [finding for finding in report["findings"] if finding["kind"] == kind]


def faults_of(report):
    return [finding for finding in report["findings"] if finding["severity"] != "note"]


def peak_of(report, resource):
    [peak] = [peak for peak in report["peaks"] if peak["resource"] == resource]
    return peak
