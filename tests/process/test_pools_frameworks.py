"""CuPy's and JAX's arrays, from real interpreters to the report."""

import shutil
import sys

import pytest
from python_support import install, run, write_script
from test_python_frames import is_free_threaded, python  # noqa: F401
from views_support import MIB, SOURCES, faults_of, line_with, of_kind

ARRAYS = """
    import threading, cupy
    kept = [cupy.alloc()]
    def work():
        for step in range(200):
            scratch = cupy.alloc()
            del scratch
            result = cupy.alloc()
            if "--leak" in sys.argv:
                kept.append(result)
            del result
            skip_seconds(1)
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    import os
    os._exit(0)
"""
JAX_PACKAGE = """
    import ctypes, os
    runtime = ctypes.CDLL("libcudart.so")
    pooled = os.environ.get("XLA_PYTHON_CLIENT_ALLOCATOR") != "cuda_async"
    address = ctypes.c_void_p()
    if pooled:
        assert runtime.cudaMalloc(ctypes.byref(address), ctypes.c_size_t(1 << 30)) == 0

    def array():
        if not pooled:
            assert runtime.cudaMallocAsync(ctypes.byref(address), ctypes.c_size_t(1 << 20), None) == 0
"""


def install_cupy(bench, *flags):
    package = install(bench, "cupy", "from cupy.cuda.memory import alloc\nimport cupy.cuda.core\n") / "cuda"
    package.mkdir()
    module = bench.compile(SOURCES / "cupy_memory.cpp", "memory.so", runtime="shared", shared=True, flags=flags)
    for name in ("memory.so", "core.so"):
        shutil.copy(module, package / name)
    return write_script(bench, ARRAYS)


def test_cupys_arrays_are_seen_on_every_thread(bench, python):  # noqa: F811
    if is_free_threaded(python):
        pytest.skip("the stand-in uses the stable ABI, which a free-threaded build lacks")
    script = install_cupy(bench)
    report, _ = run(bench, python, "--leak", options=["--pools"], status=[0])
    [finding] = faults_of(report)
    assert (finding["kind"], finding["resource"], finding["owner"]) == ("growth", "pool-piece", "application")
    assert finding["site"]["line"] == line_with("result =", script)
    assert finding["bytes"] == pytest.approx(800 * MIB, abs=4 * MIB)
    assert "unchecked_pools" not in report

    report, _ = run(bench, python, options=["--pools"], status=[0])
    assert faults_of(report) == []
    assert [note["bytes"] for note in of_kind(report, "leak") if note["resource"] == "pool-piece"] == [4 * MIB]


def test_without_the_option_the_verdict_says_what_was_not_checked(bench):
    install_cupy(bench)
    report, _ = run(bench, sys.executable, status=[0])
    assert report["verdict"].endswith(" 8.0 MiB in CuPy's pool was not checked: run with --pools.")
    assert report["unchecked_pools"] == [{"library": "CuPy", "bytes": 8 * MIB, "help": "run with --pools"}]
    text = bench.gpuleak("report", "report.json").stdout
    assert report["verdict"] in text and "not your code" not in text


def test_a_cupy_with_other_fields_is_left_alone_and_said_to_be(bench):
    install_cupy(bench, "-DMORE_FIELDS=8")
    report, _ = run(bench, sys.executable, options=["--pools"], status=[0])
    assert report["verdict"].endswith("CuPy's pool was not checked: nothing was heard from it in spite of --pools.")


@pytest.mark.parametrize("options, setting, is_seen", [(["--pools"], None, True), (["--pools"], "bfc", False),
                                                       (["--tensors"], None, False)])
def test_jaxs_pool_is_turned_off_unless_the_user_has_chosen(bench, options, setting, is_seen):
    install(bench, "jax", JAX_PACKAGE)
    script = write_script(bench, """
        import jax
        for step in range(200):
            jax.array()
            skip_seconds(1)
        """)
    report, _ = run(bench, sys.executable, options=options, status=[0], XLA_PYTHON_CLIENT_ALLOCATOR=setting)
    assert [(one["kind"], one["owner"], one["site"]["line"], one["bytes"]) for one in faults_of(report)] == [
        ("growth", "application", line_with("jax.array", script), pytest.approx(200 * MIB, abs=MIB))] * is_seen
    assert any("JAX's own pool was off" in remark for remark in report["remarks"]) == is_seen
    assert ("1.0 GiB in JAX's pool was not checked" in report["verdict"]) != is_seen
