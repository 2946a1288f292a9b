"""Each sample gives the finding that samples/README.md promises, and is silent once its patch is applied."""

import signal
import subprocess
from pathlib import Path

import pytest

SAMPLES = Path(__file__).resolve().parents[2] / "samples"
# The exit status, the kind and resource of the one finding, and text from the line that it names.
STORIES = {
    "leak": (0, "leak", "device-memory", "cudaMalloc(&receive"),
    "abort_after_passed": (-signal.SIGABRT, "call-after-shutdown", "pinned-memory", "cuMemFreeHost"),
    "destructor_after_reset": (-signal.SIGSEGV, "release-after-context-destroyed", "stream", "cudaStreamDestroy"),
    "finalize_after_reset": (1, "release-after-context-destroyed", "device-memory", "cudaFree"),
    "freed_too_early": (0, "freed-in-flight", "pool-memory", "cudaFreeAsync"),
    "killed_before_frees": (-signal.SIGTERM, "live-at-termination", "managed-memory", "cudaMallocManaged"),
}


def line_in(name, text):
    [number] = [n for n, line in enumerate((SAMPLES / f"{name}.cpp").read_text().splitlines(), 1) if text in line]
    return number


def patched(bench, name):
    fixed = bench.folder / "fixed.cpp"
    subprocess.run(["patch", "--fuzz=0", "-o", fixed, SAMPLES / f"{name}.cpp", SAMPLES / f"fixes/{name}.patch"],
                   check=True)
    return fixed


def own_findings(bench):
    return [finding for finding in bench.report()["findings"] if finding["resource"] not in ("context", "module")]


def test_every_sample_is_tested():
    assert {source.stem for source in SAMPLES.glob("*.cpp")} == {*STORIES, "catch2_teardown"}


@pytest.mark.parametrize("name", STORIES)
def test_the_fault_is_found(bench, name):
    status, kind, resource, text = STORIES[name]
    assert bench.record(bench.compile(SAMPLES / f"{name}.cpp")).returncode == status
    [finding] = own_findings(bench)
    assert (finding["kind"], finding["resource"], finding["site"]["line"]) == (kind, resource, line_in(name, text))
    assert finding["severity"] == ("note" if kind == "live-at-termination" else "error")


@pytest.mark.parametrize("name", ["destructor_after_reset", "finalize_after_reset"])
def test_the_reset_is_shown(bench, name):
    bench.record(bench.compile(SAMPLES / f"{name}.cpp"))
    assert f"{name}.cpp:{line_in(name, 'cudaDeviceReset')}" in bench.gpuleak("report", bench.reports).stdout


@pytest.mark.parametrize("name", STORIES)
def test_the_fix_is_silent(bench, name):
    done = bench.record(bench.compile(patched(bench, name)))
    assert (done.returncode, done.stderr) == (0, "")
    assert own_findings(bench) == []


def test_the_fixture_fails_only_the_test_that_leaks(bench):
    program = bench.compile(SAMPLES / "catch2_teardown.cpp", flags=["-O0"])
    assert bench.bare(program).returncode == 0
    assert bench.record(program, "a buffer is cleared").returncode == 0
    assert bench.faults() == []
    done = bench.record(program)
    assert done.returncode == 1
    assert "a workspace is reserved" in done.stdout and "solver workspace" in done.stdout
    assert "a buffer is cleared" not in done.stdout


def test_the_fixture_passes_once_the_leak_is_mended(bench):
    assert bench.record(bench.compile(patched(bench, "catch2_teardown"), flags=["-O0"])).returncode == 0
    assert bench.faults() == []
