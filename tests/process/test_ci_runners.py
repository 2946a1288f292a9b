"""gpuleak around and inside real test runners, and `gpuleak doctor`."""

import json
import re
import shutil
import sys
from xml.etree import ElementTree

import pytest

SOURCE = """
int main(int, char** argv) {
  const auto is = [&](const char* mode) { return !strcmp(argv[1], mode); };
  if (is("nothing")) return 0;
  enum { Fast, Slow } speed = Fast;
  void* buffer = nullptr;
  cudaStream_t stream;
  if (speed == Fast) MUST(cudaMalloc(&buffer, 4096));
  MUST(cudaStreamCreate(&stream));
  if (!is("memory")) MUST(cudaFree(buffer));
  if (is("twice")) cudaFree(buffer);
  if (!is("stream")) MUST(cudaStreamDestroy(stream));
  return is("fails") ? 5 : 0;
}
"""
MODES = ("clean", "memory", "stream", "twice")
EXPECTED = {("leak", "device-memory"): ["memory"], ("leak", "stream"): ["stream"],
            ("double-release", "device-memory"): ["twice"]}


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


@pytest.fixture
def app(bench):
    return bench.compile(SOURCE)


def configure_cmake(bench, app, *options):
    tests = "".join(f"add_test(NAME {mode} COMMAND {app} {mode})\n" for mode in MODES)
    (bench.folder / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.20)\nproject(suite NONE)\ninclude(CTest)\n{tests}")
    done = bench.bare("cmake", "-S", ".", "-B", "build", *options)
    assert done.returncode == 0, done.stderr


def ctest(bench, app):
    configure_cmake(bench, app)
    return ["ctest", "--test-dir", "build", "-j2"]


def make(bench, app):
    (bench.folder / "Makefile").write_text("test:\n" + "".join(f"\t{app} {mode}\n" for mode in MODES))
    return ["make", "test"]


def python_tests(bench, app):
    (bench.folder / "test_suite.py").write_text("import subprocess\n" + "".join(
        f"def test_{mode}(): subprocess.run(['{app}', '{mode}'], check=True)\n" for mode in MODES))
    return [sys.executable, "-m", "pytest", "-q", "test_suite.py"]


@pytest.mark.parametrize("runner", [pytest.param(ctest, marks=needs("ctest")), pytest.param(make, marks=needs("make")),
                                    python_tests])
def test_each_finding_names_the_command_of_its_test(bench, app, runner):
    done = bench.gpuleak("run", "-o", "all.json", "--", *runner(bench, app))
    assert done.returncode == 23, done.stdout + done.stderr
    report = json.loads((bench.folder / "all.json").read_text())
    assert EXPECTED == {
        (finding["kind"], finding["resource"]):
            [report["processes"][share["process"]]["command"][1] for share in finding["shares"]]
        for finding in report["findings"] if finding["severity"] == "error"}
    assert re.search(r"error\[double-release\](.+\n)+?.*app twice", done.stdout + done.stderr)


@needs("meson")
def test_meson_wrapper_fails_the_faulty_tests_only(bench, app):
    (bench.folder / "meson.build").write_text("project('suite')\n" + "".join(
        f"test('{mode}', find_program('{app}'), args: '{mode}')\n" for mode in (*MODES, "nothing")))
    assert bench.bare("meson", "setup", "build").returncode == 0
    bench.bare("meson", "test", "-C", "build", "--wrapper", f"{bench.cli} run --allow-no-cuda --")
    [log] = (bench.folder / "build/meson-logs").glob("testlog*.json")
    statuses = {test["name"]: test["returncode"] for test in map(json.loads, log.read_text().splitlines())}
    assert statuses == {"clean": 0, "nothing": 0, "memory": 23, "stream": 23, "twice": 23}


@needs("ctest")
def test_ctest_memcheck_counts_each_fault_once(bench, app):
    configure_cmake(bench, app, "-DMEMORYCHECK_TYPE=CudaSanitizer", f"-DMEMORYCHECK_COMMAND={bench.cli}")
    done = bench.bare("ctest", "--test-dir", "build", "-T", "memcheck")
    assert done.returncode != 0 and re.search(r"clean \.+ +Passed", done.stdout)
    [results] = (bench.folder / "build/Testing").glob("*/DynamicAnalysis.xml")
    found = {test.findtext("Name"): (test.get("Status"), {defect.get("type"): defect.text
                                                          for defect in test.iter("Defect")})
             for test in ElementTree.parse(results).iterfind("*/Test")}
    assert found == {"memory": ("failed", {"Memory leak": "1"}), "stream": ("failed", {"Leaked stream": "1"}),
                     "twice": ("failed", {"Double release": "1"})}
    assert not list((bench.folder / "build").glob("*gpuleak*"))


def test_sanitizer_statuses(bench, app):
    for arguments, status in [
        (["--tool", "memcheck", app, "clean"], 0),
        (["--leak-check", "full", app, "memory"], 23),
        (["--error-exitcode=9", app, "memory"], 9),
        (["--error-exitcode", "0", app, "memory"], 0),
        (["--leak-check", "no", app, "memory"], 0),
        (["--leak-check", "no", app, "twice"], 23),
        (["memcheck", app, "fails"], 5),
        (["--error-exitcode", "0", app, "nothing"], 2),
        (["--require-cuda-init", "no", app, "nothing"], 0),
    ]:
        done = bench.gpuleak(*arguments)
        assert done.returncode == status, arguments
        assert "device accesses are not checked" in done.stdout


def test_sanitizer_log_file(bench, app):
    done = bench.gpuleak("--log-file", "log.%q{SUITE}.%p", app, "memory", SUITE="unit")
    [log] = bench.folder.glob("log.unit.[0-9]*")
    assert f"========= Leaked 4096 bytes at app.cpp:{bench.line_of('cudaMalloc')}\n" in log.read_text()
    assert log.read_text().endswith("4096 bytes leaked in 1 allocations\n========= ERROR SUMMARY: 1 error\n")
    assert done.stdout == "" and log.name in done.stderr


@pytest.mark.parametrize("tool", ["racecheck", "initcheck", "synccheck"])
def test_other_tools_are_refused_before_the_program_runs(bench, tool):
    done = bench.gpuleak("--log-file", "log", "--tool", tool, "touch", "started")
    assert done.returncode == 2 and tool in done.stderr and not (bench.folder / "started").exists()


@pytest.mark.parametrize("variables", [{}, {"OMPI_COMM_WORLD_RANK": 2, "OMPI_COMM_WORLD_SIZE": 4}])
def test_doctor_proves_interception_and_leaves_nothing(bench, variables):
    done = bench.gpuleak("doctor", **variables)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"^ok +interception: .*12 KiB", done.stdout, re.MULTILINE)
    assert not list(bench.folder.iterdir())


def test_doctor_names_what_is_wrong(bench):
    inert = bench.compile("int nothing;", "libgpuleak.so", runtime=None, shared=True)
    (bench.folder / "broken").mkdir()
    (bench.folder / "broken/libcuda.so.1").write_text("not a library")
    for part, variables in {
        "driver": {"LD_LIBRARY_PATH": bench.folder / "broken"},
        "preload": {"GPULEAK_LIBRARY": bench.folder / "missing.so"},
        "report folder": {"GPULEAK_DIR": inert / "below a file"},
        "interception": {"GPULEAK_LIBRARY": inert},
    }.items():
        done = bench.gpuleak("doctor", **variables)
        assert (done.returncode, re.findall(r"^FAILED +(.*?):", done.stdout, re.MULTILINE)) == (2, [part])
