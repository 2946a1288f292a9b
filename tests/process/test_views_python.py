"""Python lines, from real interpreters to the report."""

import re
import shutil
import subprocess
import sys

import pytest
from python_support import install, run, write_script
from test_python_frames import python  # noqa: F401
from views_support import faults_of, line_with, of_kind

GPU_PACKAGE = """
    import ctypes, os
    runtime = getattr(ctypes, os.environ.get("LOADER", "CDLL"))("libcudart.so")

    def allocate(size):
        pointer = ctypes.c_void_p()
        assert runtime.cudaMalloc(ctypes.byref(pointer), ctypes.c_size_t(size)) == 0
        return pointer

    def free(pointer):
        assert runtime.cudaFree(pointer) == 0
"""


def python_frames(finding):
    return [(frame["file"].rsplit("/", 1)[1], frame["function"])
            for frame in finding["stacks"]["acquired"] if frame["file"].endswith(".py")]


@pytest.mark.parametrize("loader", ["CDLL", "PyDLL"], ids=["gil-released", "gil-held"])
def test_the_site_is_the_users_line(bench, python, loader):  # noqa: F811
    install(bench, "gpu", GPU_PACKAGE)
    script = write_script(bench, """
        import gpu
        def load_batch():
            freed = gpu.allocate(1000)
            gpu.free(freed)
            return gpu.allocate(4096)
        batch = load_batch()
        if "--fixed" in sys.argv:
            gpu.free(batch)
        """)
    [finding] = faults_of(run(bench, python, LOADER=loader)[0])
    assert (finding["kind"], finding["bytes"], finding["owner"]) == ("leak", 4096, "application")
    site = finding["site"]
    assert (site["file"], site["line"], site["function"]) == (str(script), line_with("4096", script), "load_batch")
    assert site["source"].strip() == "return gpu.allocate(4096)"
    assert python_frames(finding) == [("__init__.py", "allocate"), ("train.py", "load_batch"), ("train.py", "<module>")]
    assert faults_of(run(bench, python, "--fixed", LOADER=loader)[0]) == []


def test_a_packages_innermost_line_is_shown_and_becomes_the_site_once_it_is_owned(bench):
    install(bench, "gpu", GPU_PACKAGE)
    write_script(bench, "import gpu\ngpu.allocate(4096)\n")
    for options, wanted in (([], r"--> train.py:4 .* at gpu/__init__.py:\d+ in allocate\n +train.py:4 "),
                            (["--own", "gpu"], r"--> venv/lib/site-packages/gpu/__init__.py:\d+ in allocate")):
        run(bench, sys.executable, options=options)
        assert re.search(wanted, bench.gpuleak("report", "report.json").stdout, re.DOTALL)


def test_two_lines_with_one_native_stack_are_told_apart(bench, python):  # noqa: F811
    install(bench, "gpu", GPU_PACKAGE)
    script = write_script(bench, """
        import gpu, threading
        def serve():
            cache, history = [], []
            for step in range(600):
                cache.append(gpu.allocate(1 << 20))
                history.append(gpu.allocate(1 << 20))
                if len(cache) > 50:
                    gpu.free(cache.pop(0))
                skip_seconds(1)
            for pointer in cache + history:
                gpu.free(pointer)
        thread = threading.Thread(target=serve)
        thread.start()
        thread.join()
        """)
    [finding] = faults_of(run(bench, python)[0])
    assert (finding["kind"], finding["site"]["line"]) == ("growth", line_with("history.append", script))


def test_native_frames_lie_between_the_python_ones(bench, python):  # noqa: F811
    bench.compile('extern "C" void each_tile(void (*visit)()) { visit(); asm(""); }', "libtiles.so", shared=True)
    install(bench, "gpu", GPU_PACKAGE)
    write_script(bench, """
        import gpu
        def visit():
            gpu.allocate(4096)
        def render():
            ctypes.CDLL("libtiles.so").each_tile(ctypes.CFUNCTYPE(None)(visit))
        render()
        """)
    [finding] = faults_of(run(bench, python)[0])
    own = [frame["function"] for frame in finding["stacks"]["acquired"] if frame["role"] == "application"]
    assert [name.split("(")[0] for name in own] == ["visit", "each_tile", "render", "<module>"]


@pytest.mark.skipif(not shutil.which("micromamba"), reason="micromamba installs the interpreters")
@pytest.mark.parametrize("version, known", [("3.8", False), ("3.9", True)])
def test_an_unknown_version_gets_native_frames_and_a_remark(bench, version, known):
    interpreter = subprocess.check_output([bench.root / "tests/python/interpreters", version], text=True).strip()
    install(bench, "gpu", GPU_PACKAGE)
    write_script(bench, "import gpu\ngpu.allocate(4096)\n")
    report, _ = run(bench, interpreter)
    [finding] = [leak for leak in of_kind(report, "leak") if leak["bytes"] == 4096]
    assert bool(python_frames(finding)) == known
    assert any("Python 3." in remark and "native frames" in remark for remark in report["remarks"]) != known


@pytest.mark.parametrize("leaks", [True, False])
def test_a_pool_is_said_to_hide_its_inside(bench, leaks):
    install(bench, "cupy", GPU_PACKAGE)
    script = write_script(bench, f"""
        import cupy
        kept = []
        for step in range(600):
            if {leaks} or step < 50:
                kept.append(cupy.allocate(1 << 20))
            skip_seconds(1)
        """)
    faults = faults_of(run(bench, sys.executable)[0])
    expected = [("growth", "warning", "CuPy", line_with("kept.append", script))] if leaks else []
    assert [(one["kind"], one["severity"], one["owner"], one["site"]["line"]) for one in faults] == expected
    assert all("not visible" in " ".join(finding["notes"]) for finding in faults)
