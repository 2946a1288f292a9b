"""What keeps growing tensors alive, and that looking for it does the program no harm. owning_torch.py stands in."""

import re
import subprocess
import sys
import textwrap

import pytest
from python_support import install, install_torch, run, write_script
from test_python_frames import python  # noqa: F401
from views_support import MIB, faults_of, of_kind

STEPS = """
import torch
def steps(count=40):
    for step in range(count):
        yield step
        torch.work()
        skip_seconds(1)
"""


@pytest.fixture(autouse=True)
def torch(bench):
    install_torch(bench)


def run_script(bench, source, interpreter=sys.executable, options=(), **settings):
    write_script(bench, STEPS + textwrap.dedent(source))
    report, output = run(bench, interpreter, options=["--pools", *options], **{"status": [0]} | settings)
    assert not [remark for remark in report["remarks"] if "holders" in remark]
    return report, output


def holders(bench, source, interpreter=sys.executable):
    """Without their sizes, which are those at the last look."""
    report, _ = run_script(bench, source, interpreter)
    return sorted(re.sub(r" of \d+\)", " of N)", finding.get("held_by", "")) for finding in faults_of(report))


def test_a_finding_has_its_holder_with_shapes_and_advice(bench):
    report, _ = run_script(bench, """
        kept = []
        for _ in steps():
            newest = torch.Tensor()
            kept.append(newest)
        """)
    [finding] = faults_of(report)
    size = int(finding["contents"].split()[0])
    assert 20 <= size <= 40 and finding["contents"] == f"{size} of float32[1024, 1024]"
    assert finding["held_by"].startswith("kept (a list of ") and finding["held_by"].endswith(") in train.py")
    assert "clear it" in finding["help"] and finding["bytes"] == pytest.approx(160 * MIB, abs=4 * MIB)
    assert f"= held by {finding['held_by']}\n" in bench.gpuleak("report", "report.json").stdout


def test_the_local_of_a_function_that_has_returned(bench, python):  # noqa: F811
    assert holders(bench, """
        def train(unused=None):
            losses = {}
            peek = lambda: (losses, unused)
            for step in steps():
                losses[step] = torch.Tensor()
        train()
        """, python) == ["losses (a dict of N) in train() of train.py"]


def test_a_kept_exception_and_a_cycle(bench, python):  # noqa: F811
    assert holders(bench, """
        import gc
        gc.disable()
        class Record:
            def __init__(self, tensor):
                self.tensor, self.callback = tensor, self.done
            def done(self): pass
        def risky():
            scratch = torch.Tensor()
            raise KeyError
        errors = []
        for _ in steps():
            Record(torch.Tensor())
            try: risky()
            except KeyError as error: errors.append(error)
        """, python) == [
        "a reference cycle through Record.callback",
        "errors (a list of N) in train.py, through the frame of a kept exception, a KeyError: scratch in risky()"]


@pytest.mark.parametrize("setting, keeping, wanted", [
    ("class State: pass\nstate = State(); state.log = []", "state.log.append(t)",
     "state.log (a list of N) in train.py"),
    ("class State: __slots__ = ['log']\nstate = State(); state.log = set()", "state.log.add(t)",
     "state.log (a set of N) in train.py"),
    ("class Seen: all = []", "Seen.all.append(t)", "Seen.all (a list of N) in train.py"),
    ("metrics = {'loss': []}", "metrics['loss'].append(t)", "metrics['loss'] (a list of N) in train.py"),
    ("def make():\n seen = []\n return lambda t: seen.append(t)\nhook = make()", "hook(t)",
     "hook.<closure>.seen (a list of N) in train.py"),
    ("def hook(t, seen=[]): seen.append(t)", "hook(t)", "hook.__defaults__[0] (a list of N) in train.py"),
    ("def sink():\n got = []\n while True: got.append((yield))\npipe = sink(); next(pipe)", "pipe.send(t)",
     "pipe.got (a list of N) in train.py"),
    ("import functools\n@functools.lru_cache(None)\ndef size(t): return 1", "size(t)",
     "the cache of size in train.py"),
    ("import tracking", "tracking.log(t)", "HISTORY (a list of N) in tracking/__init__.py"),
    ("import ctypes", "ctypes.pythonapi.Py_IncRef(ctypes.py_object(t))", "a Tensor that only native code refers to"),
])
def test_each_way_of_keeping(bench, setting, keeping, wanted):
    install(bench, "tracking", "HISTORY = []\ndef log(t): HISTORY.append(t)")
    assert holders(bench, f"{setting}\nfor _ in steps():\n t = torch.Tensor()\n {keeping}\n") == [wanted]


def test_a_long_linked_list_is_one_holder(bench):
    [holder] = holders(bench, """
        class Node:
            def __init__(self, earlier): self.tensor, self.earlier = torch.Tensor(), earlier
        last = None
        for _ in steps(100):
            last = Node(last)
        """)
    assert holder.startswith("last (a Node) in train.py")


def test_one_finding_for_each_holder(bench):
    report, _ = run_script(bench, """
        import collections
        inputs, outputs, recent = [], [], collections.deque(maxlen=8)
        for step in steps(120):
            inputs.append(torch.Tensor())
            inputs.append(torch.Tensor())
            (inputs, outputs, recent)[step % 3].append(torch.Tensor())
        """)
    found = {finding["held_by"].split()[0]: finding for finding in faults_of(report)}
    assert len(faults_of(report)) == 2 and len({finding["id"] for finding in report["growing_lines"]}) == 3
    assert [found[name]["count"] for name in ("inputs", "outputs")] == pytest.approx([280, 40], abs=8)
    saved = (bench.folder / "report.json").rename(bench.folder / "known.json")
    again = bench.gpuleak("run", "--pools", "--fail-on", "warning", "--baseline", saved, "--", sys.executable,
                          "train.py", LD_PRELOAD=bench.folder / "libclock.so", PYTHONPATH="venv/lib/site-packages")
    assert again.returncode == 0, again.stderr


def test_what_the_search_cannot_explain_is_not_put_on_another_holder(bench):
    report, _ = run_script(bench, """
        kept = []
        def make(is_raw): return torch.pool.tensor_new() if is_raw else torch.Tensor()
        for _ in steps():
            kept.append(make(False))
            make(True)
        """)
    assert sorted((finding.get("held_by", "")[:4], round(finding["count"] / 40)) for finding in faults_of(report)) == [
        ("", 1), ("kept", 1)]


def test_a_long_look_does_not_keep_out_a_brief_one_nor_is_undone_by_it(bench):
    assert holders(bench, """
        import ctypes, time
        slow = [time.sleep]
        sys.addaudithook(lambda event, _: event == "gc.get_objects" and slow and slow.pop()(1.5))
        kept = []
        for step in steps(60):
            newest = torch.Tensor()
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(newest))
            if step > 10:
                kept.append(torch.Tensor())
        """) == ["a Tensor that only native code refers to", "kept (a list of N) in train.py"]


def test_a_collection_too_large_is_passed_over_and_the_loops_variable_not_blamed(bench):
    assert holders(bench, """
        huge = [None] * 2_000_000
        for step in steps():
            huge[step] = newest = torch.Tensor()
        """) == [""]


def test_a_worker_threads_local_is_seen_from_3_12_on(bench, python):  # noqa: F811
    [holder] = holders(bench, """
        import threading
        def serve():
            answers = []
            for _ in steps():
                answers.append(torch.Tensor())
        worker = threading.Thread(target=serve)
        worker.start()
        worker.join()
        import os
        os._exit(0)
        """, python)
    is_new = subprocess.run([python, "-c", "import sys; sys.exit(sys.version_info < (3, 12))"]).returncode == 0
    assert holder == "answers (a list of N) in serve() of train.py" or (holder == "" and not is_new)


def test_running_out_of_memory_names_the_holder(bench):
    report, _ = run_script(bench, "torch.pool.set_limit(32)\nkept = []\nfor _ in steps(): kept.append(torch.Tensor())",
                           status=[1])
    [failure] = of_kind(report, "out-of-memory")
    assert failure["pressure"]["holders"][0]["held_by"].startswith("kept (a list of")


def test_the_search_calls_nothing_and_changes_nothing(bench, python):  # noqa: F811
    (bench.folder / "venv/lib/site-packages/sitecustomize.py").write_text("print('customised')")
    report, output = run_script(bench, """
        import builtins, collections, gc, os, typing, weakref  # what any framework has imported
        import bisect, itertools, operator, time, types, __future__
        def forbidden(*arguments):
            os.write(2, f"called from {sys._getframe(1)}".encode())
            os._exit(9)
        NAMES = "getattribute getattr repr str eq bool len iter getitem hash dir format instancecheck subclasscheck"
        METHODS = {f"__{name}__": forbidden for name in NAMES.split()}
        Meta = type("Meta", (type,), {})
        Box = Meta("Box", (), {**METHODS, "__class__": property(forbidden), "__dict__": property(forbidden)})
        Bag = Meta("Bag", (list,), METHODS)
        Table = Meta("Table", (dict,), {**METHODS, "items": forbidden, "get": forbidden, "values": forbidden})
        def main():
            box, bag = Box(), Bag()
            box.table = Table(bag=bag)
            for name, method in METHODS.items():
                setattr(Meta, name, method)
            global outer
            outer, put = box, list.append.__get__(bag)
            del box, bag
            passing = torch.Tensor()
            watch = weakref.ref(passing)
            for _ in steps():
                put(torch.Tensor())
            del passing
            assert watch() is None
        gc.set_threshold(1234, 5)
        gc.disable()
        gc.collect()
        before = set(sys.modules), gc.get_threshold(), gc.get_stats(), list(gc.callbacks), list(sys.path)
        importer, builtins.__import__ = builtins.__import__, forbidden
        main()
        builtins.__import__ = importer
        assert before == (set(sys.modules), gc.get_threshold(), gc.get_stats(), gc.callbacks, sys.path)
        assert not gc.isenabled()
        print("done", flush=True)
        os._exit(0)
        """, python)
    assert output == "customised\ndone\n"
    [finding] = faults_of(report)
    assert "(a Bag of " in finding["held_by"]


def test_a_search_of_the_whole_heap_keeps_nothing_alive(bench, python):  # noqa: F811
    report, output = run_script(bench, """
        import ctypes, gc, weakref
        import bisect, collections, operator, typing, __future__
        gc.collect()
        gc.disable()
        passing = torch.Tensor()
        watch = weakref.ref(passing)
        for _ in steps():
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(torch.Tensor()))
        del passing
        print(watch(), end=" ")
        # Without the GIL, even a function that has served waits for the collector.
        print(gc.collect() if getattr(sys, "_is_gil_enabled", lambda: True)() else 0)
        """, python)
    assert output == "None 0\n" and "native" in faults_of(report)[0]["held_by"]


@pytest.mark.parametrize("hook", ["settrace", "setprofile"])
def test_a_tracer_does_not_see_the_search(bench, python, hook):  # noqa: F811
    report, output = run_script(bench, f"""
        files, kept = set(), []
        sys.{hook}(lambda frame, event, argument: files.add(frame.f_code.co_filename.rpartition("/")[2]))
        for _ in steps():
            kept.append(torch.Tensor())
        sys.{hook}(None)
        print([file for file in files if "gpuleak" in file], "train.py" in files)
        """, python)
    assert output == "[] True\n" and faults_of(report)[0]["held_by"].startswith("kept")


def test_what_a_signal_handler_raises_during_the_search_reaches_the_program(bench):
    _, output = run_script(bench, """
        import signal
        def interrupt(number, frame):
            if frame.f_code.co_filename.startswith("<gpuleak walk"):
                signal.setitimer(signal.ITIMER_REAL, 0)
                raise RuntimeError("from the handler")
        ballast, kept = [[] for _ in range(300_000)], [[[]]]
        signal.signal(signal.SIGALRM, interrupt)
        signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
        try:
            for _ in steps():
                kept[0][0].append(torch.Tensor())
        except RuntimeError as error:
            print(error)
        signal.setitimer(signal.ITIMER_REAL, 0)
        """)
    assert output == "from the handler\n"


def test_a_loop_that_keeps_nothing_is_never_searched(bench):
    report, output = run_script(bench, """
        searches = []
        sys.addaudithook(lambda event, _: event == "sys._current_frames" and searches.append(event))
        for _ in steps(100):
            layers = [torch.Tensor() for _ in range(20) if not torch.work()]
            del layers
        print(len(searches))
        """)
    assert (faults_of(report), output) == ([], "0\n")
