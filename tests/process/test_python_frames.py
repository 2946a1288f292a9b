"""The reader of Python frames, inside real interpreters. $GPULEAK_TEST_PYTHONS adds more, separated by spaces."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
VERSIONS = ["3.9", "3.10", "3.11", "3.12", "3.13", "3.14", "3.15", "3.13t", "3.14t"]
SCENARIOS = """nested comprehensions generators coroutines threads forked names recursion entries traced destructors
reused_addresses""".split()


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    library = tmp_path_factory.mktemp("python_frames") / "probe.so"
    sources = [ROOT / "tests/python/probe.cpp", *sorted(ROOT.glob("interpose/stack/python_*.cpp"))]
    # A static libstdc++, since an interpreter may bring an older one of its own.
    flags = "-std=c++20 -O2 -Wall -Wextra -Werror -shared -fPIC -pthread -static-libstdc++".split()
    subprocess.run(["g++", *flags, f"-I{ROOT}", *sources, "-o", library, "-ldl"], check=True)
    return library


@pytest.fixture(scope="module", params=[*VERSIONS, "system", *os.environ.get("GPULEAK_TEST_PYTHONS", "").split()])
def python(request):
    if request.param not in VERSIONS:
        return sys.executable if request.param == "system" else request.param
    made = subprocess.run([ROOT / "tests/python/interpreters", request.param], capture_output=True, text=True)
    if made.returncode != 0 and not shutil.which("micromamba"):
        pytest.skip(made.stderr.strip())
    assert made.returncode == 0, made.stderr
    return made.stdout.strip()


def is_free_threaded(python):
    return output_of([python, "-c", "import sys; print('t' in sys.abiflags)"]) == "True\n"


def output_of(command, **variables):
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, env={**os.environ, **variables})
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def run_scenario(python, probe, scenario, loader="CDLL", **variables):
    return output_of([python, ROOT / "tests/python/scenarios.py", probe, loader, scenario], **variables)


both_gil_states = pytest.mark.parametrize("loader", ["CDLL", "PyDLL"], ids=["gil-released", "gil-held"])


@both_gil_states
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_frames_match_the_traceback(python, probe, scenario, loader):
    run_scenario(python, probe, scenario, loader)


def test_lines_match_for_every_instruction(python, probe):
    run_scenario(python, probe, "line_tables")


def test_other_versions_are_unsupported(python, probe):
    run_scenario(python, probe, "other_versions")


@both_gil_states
def test_the_finalizing_thread_keeps_its_frames(python, probe, loader):
    assert run_scenario(python, probe, "shutdown", loader) == "atexit\nfinalizing\n"


@pytest.mark.parametrize("allocator", ["default", "malloc_debug"])  # the latter overwrites what is freed
def test_daemon_threads_walk_through_shutdown(python, probe, allocator):
    if is_free_threaded(python):  # it has only mimalloc
        allocator = allocator.replace("malloc", "mimalloc")
    for _ in range(3):
        run_scenario(python, probe, "daemons", PYTHONMALLOC=allocator)


def test_no_frames_before_initialization_or_after_finalization(python, probe):
    assert output_of([python, "-c", "pass"], LD_PRELOAD=str(probe), PROBE_OUTSIDE="1") == "outside: 0\n" * 2


def test_a_process_without_python_has_no_interpreter(probe):
    assert output_of(["true"], LD_PRELOAD=str(probe), PROBE_OUTSIDE="1") == f"outside: {2**64 - 1}\n" * 2
