"""The checks of tests/workloads/python. Those named job-* and torch-* are of correct code, and fault-* of faulty code.

All fail on a warning, and all but those named *-plain see inside pools.
"""
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from expectations import surprises
from verdicts import (STATUS_FINDINGS, WORKLOADS, Check, Finding, Outcome, Verdict, describe, ends_with, has_note,
                      line_of, mentions, never_mentions, no_error, no_warning, place, prints, read_findings)

JOBS = WORKLOADS / "python"
TOLERANCE = 0.15
PLANTED_BYTES = 705 << 20
PYTEST = f"$WRAP {sys.executable} -m pytest -q -p no:cacheprovider {JOBS}/suite.py"
SMALL_JAX = "XLA_PYTHON_CLIENT_PREALLOCATE=false"
STREAM_ORDERED = "PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync"
EXPANDABLE = "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True"
FULL_LENGTH = "STEPS=150"  # what three seconds hold on an idle machine
UNDAMAGED = prints("damaged: False")


def job(arguments: str, settings: str = "") -> str:
    return f"SECS=3 {settings} $WRAP {sys.executable} {JOBS}/{arguments}"


def at(script: str, marker: str) -> str:
    return f"{Path(script).name}:{line_of(f'python/{script}', marker)}"


def gated(name: str, command: str, *verdicts: Verdict) -> Check:
    return Check(name, command, list(verdicts), options=["--pools"], fail_on="warning")


def silent(name: str, command: str, *verdicts: Verdict) -> Check:
    return gated(name, command, no_error, no_warning, *verdicts)


def faulty(name: str, command: str, *verdicts: Verdict) -> Check:
    return gated(f"fault-{name}", command, ends_with(STATUS_FINDINGS), *verdicts)


def plain(check: Check) -> Check:
    return replace(check, name=f"{check.name}-plain", options=[])


def is_near(size: float, truth: int) -> bool:
    return abs(size - truth) <= TOLERANCE * truth


def sole_finding(outcome: Outcome) -> Finding:
    """The one that is not a note; empty if there are none or several."""
    found = outcome.at("error", "warning")
    return found[0] if len(found) == 1 else {}


def finds(kind: str, *places: str, **wanted: object) -> Verdict:
    """There is one finding besides the notes, at one of `places` if any are given."""
    def verdict(outcome: Outcome) -> str:
        finding = sole_finding(outcome)
        if (wanted | {"kind": kind}).items() <= finding.items() and (not places or place(finding) in places):
            return ""
        return f"wanted one {kind} {wanted} at {places or 'any site'}, got {describe(outcome.at('error', 'warning'))}"
    return verdict


def compare_with_kept(size: int, outcome: Outcome) -> str:
    kept = re.search(r"kept: (\d+) bytes", outcome.output)
    if not kept:
        return "the job did not say what it kept"
    return "" if is_near(size, int(kept[1])) else f"{size / 2**20:.1f} MiB, but {int(kept[1]) / 2**20:.1f} were kept"


def grows(resource: str, *places: str) -> Verdict:
    def verdict(outcome: Outcome) -> str:
        return (finds("growth", *places, severity="warning", resource=resource)(outcome)
                or compare_with_kept(sole_finding(outcome)["bytes"], outcome))
    return verdict


def held_by(pattern: str) -> Verdict:
    def verdict(outcome: Outcome) -> str:
        holder = sole_finding(outcome).get("held_by", "")
        return "" if re.match(pattern, holder) else f"held by {holder!r}, not {pattern!r}"
    return verdict


def was_allocated(where: str) -> Verdict:
    def verdict(outcome: Outcome) -> str:
        finding = sole_finding(outcome)
        frames = finding.get("stacks", {}).get("acquired", [])
        right = not finding or any(place({"site": frame}) == where for frame in frames)
        return "" if right else f"the allocation's stack lacks {where}"
    return verdict


def held_first_by(where: str) -> Verdict:
    def verdict(outcome: Outcome) -> str:
        failures = [finding for finding in outcome.at("warning") if "pressure" in finding]
        holders = failures[0]["pressure"]["holders"] if failures else []
        if not holders or (holders[0]["resource"], place(holders[0])) != ("tensor", where):
            return f"wanted the tensors of {where} as the first holder, got {describe(holders[:3])}"
        if not holders[0].get("held_by", "").startswith("kept (a list"):
            return f"the first holder is held by {holders[0].get('held_by')!r}"
        return compare_with_kept(holders[0]["bytes"], outcome)
    return verdict


def read_when_idle(command: str) -> str:
    """Reports on the server while it runs, and copies its ledger. It then closes the server's input, which ends it."""
    read = "$CLI report -o running.json reports; cp -r reports running"
    return (f"mkfifo input; {command} <input | {{ exec 3>input; rm input; while IFS= read -r line; do echo \"$line\"; "
            f"if [[ $line == idle ]]; then {read}; exec 3>&-; fi; done; }}; exit ${{PIPESTATUS[0]}}")


def while_running(inner: Verdict) -> Verdict:
    def verdict(outcome: Outcome) -> str:
        report = outcome.folder / "running.json"
        complaint = inner(replace(outcome, findings=read_findings(report))) if report.exists() else "no report"
        return complaint and f"while running: {complaint}"
    return verdict


def diff_names_the_plant(outcome: Outcome) -> str:
    text = outcome.gpuleak("diff", "clean", "reports")
    (outcome.folder / "diff.txt").write_text(text)
    sizes = (float(number) * 2**20 for number in re.findall(r"(\d+(?:\.\d+)?) MiB", text))
    right = "No differences" not in text and any(is_near(size, PLANTED_BYTES) for size in sizes)
    return "" if right else f"the diff does not name about {PLANTED_BYTES >> 20} MiB: {text[-200:]!r}"


def graph_checks() -> Iterator[Check]:
    yield silent("torch-compiled", job("compiled.py", "TORCHINDUCTOR_COMPILE_THREADS=1"), UNDAMAGED,
                 prints(r"graphs: ([2-9]|\d\d)"))
    yield silent("torch-captured-step", job("captured_step.py"), UNDAMAGED)
    for mode in ("shared", "callables"):
        yield silent(f"torch-private-pool-{mode}", job(f"private_pool.py {mode}"), UNDAMAGED)
    workers = silent("torch-workers", f"$WRAP {sys.executable} {WORKLOADS}/workers.py")
    yield replace(workers, results=r"sum .*")


def correct_checks() -> Iterator[Check]:
    for mode in ("followed", "last"):
        yield silent(f"job-answer-{mode}", job(f"answer.py {mode}"), prints("cache: 129 MiB"))
    for mode in ("ok", "averaged"):
        yield silent(f"job-ddp-{mode}", job(f"ddp.py {mode}"), UNDAMAGED)
    notes = {"accel-sorted": [has_note("idle-pool")], "accel-finder": [has_note("out-of-memory")]}
    for name, command in (
            ("accel-ok", job("accel.py ok")),
            ("accel-sorted", job("accel.py sorted", "STEPS=250")),
            ("accel-finder", job("accel.py finder")),
            ("train-ok", job("train.py ok")),
            ("loader", job("loader.py")),
            ("jax", job("jax_job.py", SMALL_JAX)),
            ("cupy", job("cupy_job.py"))):
        yield silent(f"job-{name}", command, *notes.get(name, []))
        yield plain(silent(f"job-{name}", command))
    for mode in ("cycle_ok", "exc_ok", "evaltotal_ok", "history"):
        yield silent(f"job-train-{mode}", job(f"train.py {mode}", FULL_LENGTH))
    for mode in ("reuse_ok", "graph_ok"):
        yield silent(f"job-streams-{mode}", job(f"streams.py {mode}"), UNDAMAGED)
    yield silent("job-server", job("server.py"))
    yield silent("job-pytest", PYTEST)
    yield silent("job-pytest-xdist", f"{PYTEST} -n 2")
    yield silent("job-cupy-async", job("cupy_streams.py"), UNDAMAGED)


def allocator_checks() -> Iterator[Check]:
    """PyTorch's usual allocator hardly ever frees. Under these settings the driver sees its tensors come and go."""
    for name, allocator, settings in (("async", "cudaMallocAsync", STREAM_ORDERED),
                                      ("expandable", "expandable", f"{EXPANDABLE} EMPTY_CACHE=1"),
                                      ("uncached", "uncached", "PYTORCH_NO_CUDA_MEMORY_CACHING=1")):
        in_use = prints(f"allocator: {allocator}")
        for network in ("resnet", "llama"):
            yield silent(f"torch-{name}-{network}", job(f"networks.py {network}", settings), in_use)
        # Without the cache a tensor needs cudaMalloc, which a capture forbids.
        for mode in ("reuse_ok",) if name == "uncached" else ("reuse_ok", "graph_ok"):
            yield silent(f"torch-{name}-{mode}", job(f"streams.py {mode}", settings), in_use, UNDAMAGED)


def growth_checks() -> Iterator[Check]:
    inputs, activations = at("models.py", "x = torch.randn"), at("models.py", "self.fc1(x)")
    for name, workers in (("pytest-diff", ""), ("pytest-diff-xdist", "-n 2")):
        yield gated(f"fault-{name}", f"{PYTEST} {workers}; mv reports clean; PLANT=1 {PYTEST} {workers}",
                    diff_names_the_plant)
    yield faulty("server", read_when_idle(job("server.py leak", FULL_LENGTH)), grows("tensor", inputs),
                 while_running(grows("tensor", inputs)), while_running(held_by(r"sessions \(a dict of")))
    in_kept = r"kept \(a list of \d+\) in train.py"
    holders = {"cycle": "a reference cycle through Record.callback$",
               "exc": rf"{in_kept}, through the frame of a kept exception, a ValueError: scratch in reject",
               "evaltotal": "the autograd graph of total_loss in train.py$"}
    saved = [inputs, activations, at("models.py", "gelu(hidden)"), at("models.py", "self.norm(hidden")]
    for mode, settings, places in (("then_eval", "SECS=8 EVAL_SECS=3", [activations]),
                                   ("epoch", "STEPS=225", [at("train.py", "tensor.clone()")]),
                                   ("hook", "", [activations]),
                                   ("short", "", [activations]),
                                   ("cycle", "", [at("train.py", "Record(x * 2)")]),
                                   ("exc", "", [at("train.py", "x.repeat")]),
                                   ("evaltotal", "", saved),
                                   ("grad", "", [at("train.py", "loss.backward()")])):
        yield faulty(f"train-{mode}", job(f"train.py {mode}", f"{FULL_LENGTH} {settings}"), grows("tensor", *places),
                     held_by(holders.get(mode, in_kept)))
    for name, settings, resource in (("expandable", EXPANDABLE, "tensor"), ("async", STREAM_ORDERED, "pool-memory")):
        yield faulty(f"train-hook-{name}", job("train.py hook", f"{FULL_LENGTH} {settings}"),
                     grows(resource, activations), held_by(in_kept))
    yield faulty("loader", job("loader.py leak", FULL_LENGTH), grows("pinned-tensor"), held_by(r"seen \(a list"))
    yield faulty("jax", job("jax_job.py leak", f"{FULL_LENGTH} {SMALL_JAX}"),
                 grows("pool-memory", at("jax_job.py", "weights = descend")), held_by(r"kept \(a list"))
    cupy = job("cupy_job.py leak", FULL_LENGTH)
    yield faulty("cupy", cupy, grows("pool-piece", at("cupy_job.py", "ones + 1")), held_by(r"results \(a list"))
    yield plain(gated("fault-cupy", cupy, prints(r"kept: \d+"), mentions("not checked", "--pools"),
                      never_mentions("not your code")))


def out_of_memory_checks() -> Iterator[Check]:
    """Python's own status is 1. The growth that fills the GPU is a finding too."""
    yield gated("fault-oom-fraction", job("oom.py fraction"), ends_with(1),
                held_first_by(at("models.py", "self.fc1(x)")))
    yield gated("fault-oom-huge", job("../exhaust.py"), ends_with(1),
                finds("out-of-memory", at("../exhaust.py", "activations ="), severity="warning"))


def stream_checks() -> Iterator[Check]:
    of_x = was_allocated(at("streams.py", "x = torch.ones"))
    for suffix, allocator, settings in (("", "native", ""), ("-expandable", "expandable", EXPANDABLE),
                                        ("-async", "cudaMallocAsync", STREAM_ORDERED)):
        yield faulty(f"streams-reuse{suffix}", job("streams.py reuse", settings), prints(f"allocator: {allocator}"),
                     finds("freed-in-flight", at("streams.py", "del x")), of_x)
    yield faulty("streams-graph", job("streams.py graph"),
                 finds("use-after-release", at("streams.py", "graph.replay()")), of_x)


def as_docstrings_expect(outcome: Outcome) -> str:
    return "; ".join(surprises(JOBS / "leftovers.py", outcome.folder / "junit.xml"))


def plugin_checks() -> Iterator[Check]:
    """These need the wheel to be installed. The plugin starts gpuleak by itself."""
    plugin = f"GPULEAK_DIR=reports {sys.executable} -m pytest -q -p no:cacheprovider --gpuleak"
    for suffix, workers in (("", ""), ("-xdist", "-n 2")):
        yield silent(f"job-plugin{suffix}", f"{plugin} {JOBS}/suite.py {workers}", prints("20 passed"))
        yield gated(f"fault-plugin{suffix}", f"PLANT=1 {plugin} {JOBS}/suite.py {workers}", ends_with(1),
                    prints(r"FAILED \S*test_forward\[13]"), prints("1 failed, 19 passed"), prints(r"\(70[56] MiB\)"),
                    held_by(r"CACHE \(a list of 4\) in suite.py"))
    yield gated("fault-plugin-leftovers", f"{plugin} --junit-xml junit.xml {JOBS}/leftovers.py", as_docstrings_expect)


def job_checks() -> Iterator[Check]:
    """The slow ones come early, so that no run ends by waiting for one."""
    for checks in (graph_checks, plugin_checks, growth_checks, correct_checks, allocator_checks, out_of_memory_checks,
                   stream_checks):
        yield from checks()
