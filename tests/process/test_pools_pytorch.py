"""PyTorch's tensors, from real interpreters to the report. views/c10*.cpp stand in for its libraries."""

import json
import sys
import textwrap

import pytest
from python_support import install_torch, run, write_script
from test_python_frames import python  # noqa: F401
from views_support import MIB, clock, faults_of, line_with, of_kind, peak_of

TENSOR = 4 * MIB
TORCH_PACKAGE = """
    import ctypes, os
    pool = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "lib", "libc10_cuda.so"))
    pool.tensor_new.restype = ctypes.c_void_p
    pool.pinned_new.restype = ctypes.c_void_p
    pool.profiler_sum.restype = ctypes.c_int64

    class Tensor:
        def __init__(self):
            self.address = pool.tensor_new()
            if not self.address:
                raise MemoryError

        def write(self, stream=0):
            assert pool.tensor_write(ctypes.c_void_p(self.address), stream) == 0

        def free(self):
            pool.tensor_delete(ctypes.c_void_p(self.address))
"""
TRAINING = """
    import torch
    weights = [torch.Tensor() for _ in range(8)]
    history = []
    for step in range(600):
        activations = [torch.Tensor() for _ in range(3)]
        weights[0].write()
        for tensor in activations:
            tensor.free()
        if "--leak" in sys.argv:
            history.append(torch.Tensor())
        torch.pool.cpu_tensor_new()
        skip_seconds(1)
    print(torch.pool.profiler_sum())
"""


@pytest.fixture
def torch(bench):
    install_torch(bench, TORCH_PACKAGE)


@pytest.fixture
def training(bench, torch):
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
    assert "unchecked_pools" not in report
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
    assert "--pools" in finding["help"]
    assert "in PyTorch's pool was not checked: run with --pools" in report["verdict"]


def test_the_variable_does_the_same_for_plain_preloading(bench, training):
    done = bench.record(sys.executable, training, "--leak", GPULEAK_TENSORS=1,
                        LD_PRELOAD=f"{bench.library}:{clock(bench)}", PYTHONPATH="venv/lib/site-packages")
    assert done.returncode == 0, done.stderr
    assert [(finding["kind"], finding["resource"]) for finding in bench.faults()] == [("growth", "tensor")]


@pytest.mark.parametrize("options", [[], ["--tensors"], ["--pools"]])
def test_pytorchs_own_profiler_still_hears_of_every_tensor(bench, training, options):
    bare = bench.bare(sys.executable, training, LD_PRELOAD=clock(bench), PYTHONPATH="venv/lib/site-packages")
    assert int(bare.stdout) > 0
    assert run(bench, sys.executable, options=options)[1] == bare.stdout


def test_out_of_memory_names_the_line_that_holds_the_tensors(bench, training):
    report, _ = run(bench, sys.executable, "--leak", options=["--tensors"], status=[1], GPULEAK_SIM_MEMORY=2048 * MIB)
    [finding] = of_kind(report, "out-of-memory")
    assert (finding["severity"], finding["resource"]) == ("warning", "device-memory")
    pressure = finding["pressure"]
    largest = pressure["holders"][0]
    assert {holder["resource"] for holder in pressure["holders"] if holder["bytes"]} == {"tensor"}
    assert largest["site"]["line"] == line_with("history.append", training)
    assert pressure["tensor_pool"]["reserved"] >= pressure["tensor_pool"]["used"] >= largest["bytes"] > 0


def found(bench, script, *arguments, interpreter=sys.executable, options=("--pools",), **settings):
    """The kind, resource, severity and source text of each error and warning."""
    write_script(bench, "import torch\n" + textwrap.dedent(script))
    report, _ = run(bench, interpreter, *arguments, options=options, **settings)
    return [(one["kind"], one["resource"], one["severity"], (one["site"] or {}).get("source", "").strip())
            for one in faults_of(report)]


@pytest.mark.parametrize("options", [[], ["--pools"]])
@pytest.mark.parametrize("recovers", [True, False])
def test_pytorchs_own_limit_is_a_note_only_if_the_program_goes_on(bench, torch, recovers, options):
    script = f"""
        torch.pool.set_limit(16)
        weights, batch = torch.Tensor(), []
        try:
            while True:
                batch.append(torch.Tensor())
        except MemoryError:
            if not {recovers}:
                raise
        weights.write(), weights.write()
        """
    failure = [("out-of-memory", "tensor", "warning", "batch.append(torch.Tensor())")]
    assert found(bench, script, options=options, status=[0 if recovers else 1]) == ([] if recovers else failure)
    [finding] = of_kind(json.loads((bench.folder / "report.json").read_text()), "out-of-memory")
    assert finding["pressure"]["tensor_pool"]["used"] == 16 * TENSOR


@pytest.mark.parametrize("waits", [True, False])
def test_a_tensor_that_another_stream_has_yet_to_use(bench, torch, waits):
    script = f"""
        x = torch.Tensor()
        x.write()
        x.write(stream=1)
        x.free()
        if {waits}:
            torch.pool.wait_for_side_stream()
        torch.Tensor().write()
        """
    assert [one[:2] + one[3:] for one in found(bench, script)] == (
        [] if waits else [("freed-in-flight", "tensor", "x.free()")])


@pytest.mark.parametrize("made_in, is_fault", [(0, True), (1, False)], ids=["default-stream", "captured-stream"])
def test_a_graph_outlives_a_tensor_unless_that_was_made_for_it(bench, torch, made_in, is_fault):
    script = f"""
        other = torch.Tensor()
        other.write(), other.write(stream=1)
        x = torch.Tensor()
        x.write(stream={made_in})
        torch.pool.wait_for_side_stream()
        torch.pool.capture(ctypes.c_void_p(x.address))
        x.free()
        torch.pool.replay()
        """
    assert found(bench, script) == ([("use-after-release", "tensor", "error", "torch.pool.replay()")] * is_fault)


@pytest.mark.parametrize("leaks", [True, False])
def test_pinned_tensors(bench, torch, leaks):
    script = f"""
        weights = torch.Tensor()
        for step in range(200):
            batch = torch.pool.pinned_new()
            weights.write()
            if not {leaks}:
                torch.pool.pinned_delete(ctypes.c_void_p(batch))
            skip_seconds(1)
        assert torch.pool.pinned_deleted() == (0 if {leaks} else 200)
        """
    assert found(bench, script) == [("growth", "pinned-tensor", "warning", "batch = torch.pool.pinned_new()")] * leaks


def test_a_tensor_of_the_backward_pass_has_the_line_that_began_it(bench, torch, python):  # noqa: F811
    script = """
        weights = torch.Tensor()
        for step in range(40):
            assert torch.pool.backward() == 7
            weights.write()
        """
    assert found(bench, script, interpreter=python) == [
        ("growth", "tensor", "warning", "assert torch.pool.backward() == 7")]


@pytest.mark.parametrize("waits", [True, False])
def test_the_layers_of_one_pass_are_no_steps(bench, torch, waits):
    script = f"""
        weights = torch.Tensor()
        kept = []
        for layer in range(32):
            kept.append(torch.Tensor())
            weights.write()
            if {waits}:
                torch.pool.wait_for_side_stream()
        """
    assert found(bench, script) == [("growth", "tensor", "warning", "kept.append(torch.Tensor())")] * waits


def test_code_that_takes_the_place_of_earlier_code_has_its_own_lines(bench, torch, python):  # noqa: F811
    write_script(bench, """
        import torch
        for cell in range(1, 61):
            exec(compile("\\n" * cell + "for _ in range(20): torch.Tensor()", "cell.py", "exec"))
        """)
    report, _ = run(bench, python, options=["--pools"])
    held = {note["site"]["line"]: note["count"] for note in of_kind(report, "leak") if note["resource"] == "tensor"}
    assert held == {line: 20 for line in range(2, 62)}


@pytest.mark.parametrize("count, is_idle", [(100, True), (10, False)])
def test_reserved_against_used(bench, torch, count, is_idle):
    assert found(bench, f"""
        weights = torch.Tensor()
        for tensor in [torch.Tensor() for _ in range({count - 1})]:
            tensor.free()
        for step in range(100):
            torch.Tensor().free()
            skip_seconds(1)
        """, options=[]) == []
    report = json.loads((bench.folder / "report.json").read_text())
    [pool] = report["pools"]
    assert (pool["kind"], pool["peak"]["used"], pool["used_bytes"]["values"][-2]) == ("pytorch", count * TENSOR, TENSOR)
    notes = [(note["notes"], note["help"]) for note in of_kind(report, "idle-pool")]
    assert notes == [(["PyTorch's pool had 400 MiB reserved for 4.0 MiB in use, or 400 MiB at the most"],
                      "torch.cuda.empty_cache() gives the idle part back")] * is_idle


@pytest.mark.parametrize("later, differs", [(180, True), (8, False)])
def test_diff_compares_the_tensors_that_are_held(bench, torch, later, differs):
    script = write_script(bench, "import torch\nkept = [torch.Tensor() for _ in range(int(sys.argv[1]))]\n")
    for name, count in (("before.json", 8), ("after.json", later)):
        run(bench, sys.executable, count, options=["--pools"])
        (bench.folder / "report.json").rename(bench.folder / name)
    done = bench.gpuleak("diff", "before.json", "after.json")
    assert done.returncode == 0
    assert done.stdout.startswith("No differences") != differs
    for text in ("180 tensors (720 MiB), was 8 tensors (32 MiB)", f"train.py:{line_with('kept =', script)}"):
        assert (text in done.stdout) == differs
