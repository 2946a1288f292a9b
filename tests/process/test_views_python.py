"""Python lines and PyTorch's tensors, from real interpreters to the report."""

import json
import shutil
import subprocess
import sys
import textwrap

import pytest
from test_python_frames import python  # noqa: F401
from views_support import MIB, build_once, clock, faults_of, line_with, of_kind, peak_of

TENSOR = 4 * MIB
SKIP = "import ctypes, sys\nskip_seconds = ctypes.CDLL(None).skip_seconds\n"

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
TORCH_PACKAGE = """
    import ctypes, os
    pool = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "lib", "libc10_cuda.so"))
    pool.tensor_new.restype = ctypes.c_void_p
    pool.profiler_sum.restype = ctypes.c_int64

    class Tensor:
        def __init__(self):
            self.address = pool.tensor_new()
            if not self.address:
                raise MemoryError

        def free(self):
            pool.tensor_delete(ctypes.c_void_p(self.address))
"""
TRAINING = """
    import torch
    weights = [torch.Tensor() for _ in range(8)]
    history = []
    for step in range(600):
        activations = [torch.Tensor() for _ in range(3)]
        for tensor in activations:
            tensor.free()
        if "--leak" in sys.argv:
            history.append(torch.Tensor())
        torch.pool.cpu_tensor_new()
        skip_seconds(1)
    print(torch.pool.profiler_sum())
"""


def install(bench, package, source):
    folder = bench.folder / "venv/lib/site-packages" / package
    folder.mkdir(parents=True)
    (folder / "__init__.py").write_text(textwrap.dedent(source))
    return folder


def write_script(bench, source):
    script = bench.folder / "train.py"
    script.write_text(SKIP + textwrap.dedent(source))
    return script


def run(bench, interpreter, *arguments, options=(), status=(0, 23), **variables):
    """The report of train.py, and what it printed."""
    done = bench.gpuleak("run", "--format", "json", "-o", "report.json", *options, "--", interpreter, "train.py",
                         *arguments, LD_PRELOAD=clock(bench), PYTHONPATH=bench.folder / "venv/lib/site-packages",
                         **variables)
    assert done.returncode in status, done.stderr
    return json.loads((bench.folder / "report.json").read_text()), done.stdout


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


@pytest.fixture
def training(bench):
    libraries = install(bench, "torch", TORCH_PACKAGE) / "lib"
    libraries.mkdir()
    c10 = build_once(bench, "c10.cpp", "libc10.so", runtime=None, shared=True)
    pool = build_once(bench, "c10_cuda.cpp", "libc10_cuda.so", runtime="shared", shared=True,
                      flags=["-lc10", "-Wl,-rpath,$ORIGIN", "-s"])
    for library in (c10, pool):
        shutil.copy(library, libraries)
    return write_script(bench, TRAINING)


def test_the_line_that_keeps_tensors_is_the_only_one_named(bench, training, python):  # noqa: F811
    report, _ = run(bench, python, "--leak", options=["--tensors"], status=[0])
    [finding] = faults_of(report)
    assert (finding["kind"], finding["resource"], finding["owner"]) == ("growth", "tensor", "application")
    assert finding["site"]["line"] == line_with("history.append", training)
    assert finding["growth"]["bytes_per_second"] == pytest.approx(TENSOR, rel=0.1)


def test_tensors_held_at_exit_are_notes(bench, training):
    report, _ = run(bench, sys.executable, options=["--tensors"], status=[0])
    assert faults_of(report) == []
    assert sum(note["bytes"] for note in of_kind(report, "leak") if note["resource"] == "tensor") == 8 * TENSOR


def test_tensors_are_not_counted_twice(bench, training):
    report, _ = run(bench, sys.executable, "--leak", options=["--tensors"])
    pool = 612 * TENSOR  # 8 weights, 599 kept and 3 passing, in segments of four
    assert peak_of(report, "tensor")["bytes"] == 610 * TENSOR
    assert peak_of(report, "device-memory")["bytes"] == pool
    assert max(report["processes"][0]["gpu_bytes"]["values"]) == pool
    assert max(report["gpus"][0]["tracked_bytes"]["values"]) == pool


def test_without_the_option_the_pool_is_named_and_the_option_advised(bench, training):
    report, _ = run(bench, sys.executable, "--leak")
    assert all(peak["resource"] != "tensor" for peak in report["peaks"])
    [finding] = faults_of(report)
    assert (finding["kind"], finding["resource"], finding["owner"]) == ("growth", "device-memory", "PyTorch")
    assert finding["site"]["line"] == line_with("activations = ", training)
    assert "--tensors" in finding["help"]


def test_the_variable_does_the_same_for_plain_preloading(bench, training):
    done = bench.record(sys.executable, training, "--leak", GPULEAK_TENSORS=1,
                        LD_PRELOAD=f"{bench.library}:{clock(bench)}", PYTHONPATH="venv/lib/site-packages")
    assert done.returncode == 0, done.stderr
    assert [(finding["kind"], finding["resource"]) for finding in bench.faults()] == [("growth", "tensor")]


@pytest.mark.parametrize("options", [[], ["--tensors"]])
def test_pytorchs_own_profiler_still_hears_of_every_tensor(bench, training, options):
    bare = bench.bare(sys.executable, training, LD_PRELOAD=clock(bench), PYTHONPATH="venv/lib/site-packages")
    assert int(bare.stdout) > 0
    assert run(bench, sys.executable, options=options)[1] == bare.stdout


def test_out_of_memory_names_the_line_that_holds_the_tensors(bench, training):
    report, _ = run(bench, sys.executable, "--leak", options=["--tensors"], status=[1], GPULEAK_SIM_MEMORY=2048 * MIB)
    [finding] = of_kind(report, "out-of-memory")
    pressure = finding["pressure"]
    largest = next(holder for holder in pressure["holders"] if holder["resource"] == "tensor")
    assert largest["site"]["line"] == line_with("history.append", training)
    assert pressure["tensor_pool"]["reserved"] >= pressure["tensor_pool"]["used"] >= largest["bytes"] > 0
