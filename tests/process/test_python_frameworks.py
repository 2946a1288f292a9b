"""The real PyTorch, JAX, pytest and Jupyter kernel. cpu_as_gpu.cpp makes their CPU memory pass for a GPU's."""

import json
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from conftest import ROOT
from python_support import install_torch, with_package
from views_support import build_once, faults_of

sys.path.append(str(ROOT / "tests/gpu"))
from expectations import surprises  # noqa: E402

JOBS = ROOT / "tests/workloads/python"
CUSTOMISE = """import ctypes, os, torch
allocator = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libc10_cuda.so"))
allocator.pass_cpu_for_gpu()
"""


@pytest.fixture(scope="module")
def python():
    made = subprocess.run([ROOT / "tests/python/frameworks"], capture_output=True, text=True)
    if made.returncode != 0 and not shutil.which("micromamba"):
        pytest.skip(made.stderr.strip())
    assert made.returncode == 0, made.stderr
    return Path(made.stdout.strip())


@pytest.fixture
def variables(bench, python):
    libraries, site = python.parents[1] / "lib", bench.folder / "site"
    site.mkdir()
    shutil.copy(build_once(bench, "cpu_as_gpu.cpp", "cpu_as_gpu.so", runtime="shared", shared=True,
                           flags=[libraries / "libc10.so", f"-Wl,-rpath,{libraries}"]), site / "libc10_cuda.so")
    (site / "sitecustomize.py").write_text(CUSTOMISE)
    return with_package(bench, site) | {"DEV": "cpu", "OMP_NUM_THREADS": 1}


def faults(bench, *command, **variables):
    done = bench.gpuleak("run", "--pools", "--dir", bench.reports, "--", *command, **variables)
    assert done.returncode == 0 and "holders" not in done.stderr, done.stderr
    return faults_of(bench.report())


@pytest.mark.parametrize("mode, holder, advice", [
    ("evaltotal", r"the autograd graph of total_loss in train.py", "no_grad"),
    ("grad", r"kept \(a list of \d+\) in train.py", "clear it"),
    ("evaltotal_ok", None, None)])
def test_the_training_jobs(bench, python, variables, mode, holder, advice):
    found = faults(bench, python, JOBS / "train.py", mode, **variables, SECS=0, STEPS=20)
    assert len(found) == bool(holder)
    assert all(re.fullmatch(holder, one["held_by"]) and advice in one["help"] for one in found)


def test_one_tensor_that_is_made_ever_larger(bench, python, variables):
    source = """
        import time, torch
        everything = torch.ones(1)
        for _ in range(30):
            everything = torch.cat([everything, torch.ones(1 << 18)])
            time.sleep(0.001)
        """
    [finding] = faults(bench, python, "-c", textwrap.dedent(source), **variables)
    assert finding["held_by"] == "everything in __main__"


def test_pytorchs_compiler_is_not_shown_the_search(bench, python, variables):
    source = """
        import time, torch
        from torch._dynamo import convert_frame
        files, kept, compile_frame = [], [], convert_frame.CatchErrorsWrapper.__call__
        def watch(self, frame, *others):
            files.append(frame.f_code.co_filename)
            return compile_frame(self, frame, *others)
        convert_frame.CatchErrorsWrapper.__call__ = watch
        @torch.compiler.disable(recursive=False)
        def eager(x):
            kept.append(x.repeat(512))
        @torch.compile(backend="eager")
        def step(x):
            eager(x.sin())
            return x.cos()
        for _ in range(30):
            step(torch.ones(1024))
            time.sleep(0.001)
        assert files and not [file for file in files if file.startswith("<gpuleak")]
        """
    [finding] = faults(bench, python, "-c", textwrap.dedent(source), **variables)
    assert finding["held_by"].startswith("kept (a list of")


@pytest.mark.parametrize("loop", [
    "torch.jit.trace(lambda x: [x := step(x) for _ in range(16)][-1], x.detach(), check_trace=False)",
    "for _ in range(16): checkpoint(step, x, use_reentrant=False).sum().backward()",
    "with torch.profiler.profile() as heard: [step(x) for _ in range(16)]\n"
    "assert not [event for event in heard.events() if 'values' in event.name]"],
    ids=["trace", "checkpoint", "profiler"])
def test_pytorch_notices_nothing_of_a_search(bench, python, variables, loop):
    source = textwrap.dedent("""
        import time, torch, warnings
        from torch.utils.checkpoint import checkpoint
        sparse = torch.eye(4).to_sparse(), torch.eye(4).to_sparse_csr().requires_grad_()
        shared, kept, x = torch._lazy_clone(torch.ones(3)), [[[]]], torch.ones(3, requires_grad=True)
        warnings.simplefilter("error", torch.jit.TracerWarning)
        def step(x):
            y = x.sin()
            kept[0][0].append(torch.ones(512, 1024))
            time.sleep(0.001)
            return y.sin()
        """) + f"{loop}\nassert torch._C._is_cow_tensor(shared)"
    holders = [finding.get("held_by", "")[:4] for finding in faults(bench, python, "-c", source, **variables)]
    assert holders == ["" if "trace" in loop else "kept"]


def test_jaxs_arrays(bench, python, variables):
    source = """
        import ctypes, time, jax.numpy as jnp
        from sitecustomize import allocator
        deleted, kept = jnp.ones(3), {}
        deleted.delete()
        for step in range(30):
            kept[step] = array = jnp.full((512, 512), step, jnp.bfloat16).block_until_ready()
            allocator.tell_of_array(ctypes.c_void_p(array.unsafe_buffer_pointer()), ctypes.c_int64(2 * array.nbytes))
            time.sleep(0.001)
        """
    [finding] = faults(bench, python, "-c", textwrap.dedent(source), **variables)
    assert finding["held_by"].startswith("kept (a dict of") and finding["contents"].endswith(" of bfloat16[512, 512]")


def test_each_way_of_leaving_a_tensor_behind(bench, python, variables):
    done = bench.bare(python, "-m", "pytest", "-p", "gpuleak.pytest_plugin", "-p", "no:cacheprovider", "--gpuleak",
                      "--junit-xml=junit.xml", JOBS / "leftovers.py", **variables)
    assert done.returncode == 1 and surprises(JOBS / "leftovers.py", bench.folder / "junit.xml") == []


def test_a_plugin_that_runs_the_tests_itself_still_does(bench, python):
    install_torch(bench)
    (bench.folder / "test_it.py").write_text(textwrap.dedent("""
        import pytest, torch
        KEPT, tries = [], []
        @pytest.mark.flaky(reruns=1)
        def test_flaky():
            tries.append(1)
            assert len(tries) == 2
        @pytest.mark.flaky(reruns=1)
        def test_leaks(): KEPT.append(torch.Tensor())
        """))
    done = bench.bare(python, "-m", "pytest", "-p", "gpuleak.pytest_plugin", "--gpuleak", "-v", **with_package(bench))
    assert done.returncode == 1 and "test_flaky PASSED" in done.stdout and "held by KEPT" in done.stdout, done.stdout


NOTEBOOK = """
import json, sys
from jupyter_client.manager import run_kernel
outputs = []
with run_kernel(kernel_name="gpuleak", startup_timeout=120) as client:
    for cell in sys.argv[1:]:
        client.execute_interactive(cell, timeout=120, output_hook=lambda message: outputs.append(message["content"]))
print(json.dumps([output for output in outputs if "data" in output or "evalue" in output]))
"""


def test_a_notebook_shows_its_cells_and_readable_results(bench, python):
    install_torch(bench)
    variables = with_package(bench) | {"HOME": bench.folder, "JUPYTER_DATA_DIR": bench.folder / "jupyter"}
    done = bench.bare(python, "-m", "gpuleak.kernel", **variables)
    assert done.returncode == 2 and "GPULEAK_LIBRARY" in done.stderr
    assert bench.bare(python, "-m", "gpuleak.kernel", **variables, GPULEAK_LIBRARY=bench.library).returncode == 0

    done = bench.bare(
        python, "-c", NOTEBOOK, "import gpuleak, time, torch\nkept = []\nbefore = gpuleak.snapshot()",
        "kept.append(torch.Tensor())  # first\ngpuleak.snapshot() - before",
        "with gpuleak.check():\n    left = torch.Tensor()  # second",
        "for _ in range(40):\n    kept.append(torch.Tensor())  # third\n    torch.work(), time.sleep(0.001)",
        **variables, GPULEAK_DIR=bench.reports)
    difference, failure = json.loads(done.stdout)
    for shown in difference["data"].values():
        assert "# first" in shown and "kept (a list of 1) in the notebook" in shown
    assert "2 |     left = torch.Tensor()  # second" in failure["evalue"]
    [growth] = bench.faults()
    assert growth["site"]["source"].endswith("# third") and growth["held_by"].endswith("in the notebook")
