"""Growth, from the program to the report. The programs skip time, so each run is ten minutes or more by its clock."""

import json
import math
import random
import subprocess

import pytest
from views_support import CALLS, MIB, STEPS, clock, faults_of, line_with, live_holder, of_kind, peak_of, run_holder


def noise(step):
    return random.Random(step).randrange(40)


def steady(step):
    return step


def levels_off(step):
    return min(step, 100)


# What is held at each step, and how many more that is a step.
GROWING = {
    "steady": (steady, 1),
    "after-a-warm-up": (lambda step: min(step * 50, 500) + step, 1),
    "under-a-sawtooth": (lambda step: step + 5 * (step % 30), 1),
    "under-noise": (lambda step: step + noise(step), 1),
    "once-an-epoch": (lambda step: 50 * (step // 50), 1),
    "slowly-on-a-large-base": (lambda step: 1000 + step // 20, 1 / 20),
    "from-half-way": (lambda step: 100 + max(0, step - 300), 1),
    "after-a-start-up-spike": (lambda step: 2000 if step < 40 else step, 1),
    "and-then-level": (lambda step: min(step, 300), 1),
    "with-a-spike-half-way": (lambda step: step + (2000 if 300 < step < 330 else 0), 1),
}
LEVEL = {
    "constant": lambda step: 100,
    "warm-up": lambda step: min(step * 50, 500),
    "set-up-loop": lambda step: min(step * 10, 1000),
    "cache-full-early": levels_off,
    "given-back-slowly": lambda step: min(step, (STEPS - step) * 7 // 5),
    "cache-filling-ever-slower": lambda step: 500 * (1 - math.exp(-step / 100)),
    "sawtooth": lambda step: 5 * (step % 30),
    "sawtooth-of-three-teeth": lambda step: step % 200,
    "sawtooth-of-two-teeth": lambda step: step % 300,
    "sawtooth-nearly-in-step-with-the-samples": lambda step: 1 + step % 16,
    "noise": lambda step: 100 + noise(step),
    "up-and-down": lambda step: min(step, STEPS - step),
    "overshoots-then-settles": lambda step: step if step < 350 else max(200, 350 - 5 * (step - 350)),
    "one-step-up": lambda step: 100 if step < 400 else 500,
    "burst-at-the-end": lambda step: 100 + 10 * max(0, step - 570),
    "shrinking": lambda step: STEPS - step,
}


@pytest.mark.parametrize("name", GROWING)
def test_growth_is_found_though_all_is_freed(bench, name):
    shape, rate = GROWING[name]
    run_holder(bench, shape)
    [finding] = bench.faults()
    assert (finding["kind"], finding["severity"], finding["resource"]) == ("growth", "warning", "device-memory")
    assert finding["site"]["line"] == line_with(CALLS["device-memory"])
    assert finding["growth"]["bytes_per_second"] == pytest.approx(rate * MIB, rel=0.25)
    assert finding["growth"]["seconds_until_full"] is None


@pytest.mark.parametrize("name", LEVEL)
def test_what_does_not_keep_rising_is_silent(bench, name):
    run_holder(bench, LEVEL[name])
    assert bench.faults() == []


@pytest.mark.parametrize("resource", CALLS)
def test_each_resource_grows_at_its_own_line(bench, resource):
    run_holder(bench, steady, resource)
    [finding] = bench.faults()
    assert (finding["kind"], finding["resource"]) == ("growth", resource)
    assert finding["site"]["line"] == line_with(CALLS[resource])
    assert finding["growth"]["count_per_second"] == pytest.approx(1, rel=0.1)
    assert finding["growth"]["peak"]["count"] == pytest.approx(STEPS, rel=0.05)


@pytest.mark.parametrize("resource", CALLS)
def test_each_resource_may_level_off(bench, resource):
    run_holder(bench, levels_off, resource)
    assert bench.faults() == []


@pytest.mark.parametrize("regrows", [True, False])
def test_one_buffer_that_is_made_ever_larger(bench, regrows):
    bench.record(bench.compile(f"""
        int main() {{
          void *buffer = nullptr, *weights;
          MUST(cudaMallocManaged(&weights, 4096));
          for (int step = 1; step <= 600; ++step) {{
            MUST(cudaFree(buffer));
            MUST(cudaMalloc(&buffer, {"step" if regrows else "600"} * MiB));
            MUST(cudaMemcpy(weights, buffer, 16, cudaMemcpyDefault));
          }}
          MUST(cudaFree(buffer));
          MUST(cudaFree(weights));
        }}"""))
    found = [(finding["kind"], finding["site"]["line"]) for finding in bench.faults()]
    assert found == ([("growth", bench.line_of("cudaMalloc("))] if regrows else [])


def test_a_run_of_a_month_takes_no_more_room_than_one_of_minutes(bench):
    run_holder(bench, steady, GPULEAK_DIR=bench.folder / "short")
    run_holder(bench, steady, seconds_a_step=4320)
    short, long = (sum(file.stat().st_size for file in folder.iterdir())
                   for folder in (bench.folder / "short", bench.reports))
    assert long < 1.5 * short
    [finding] = bench.faults()
    assert finding["growth"]["bytes_per_second"] == pytest.approx(MIB / 4320, rel=0.1)
    assert "1.0 MiB at a time" in bench.gpuleak("report", bench.reports).stdout


def test_growth_that_is_never_freed_is_one_leak(bench):
    run_holder(bench, steady, leak=True)
    [finding] = bench.faults()
    assert (finding["kind"], finding["severity"], finding["bytes"]) == ("leak", "error", (STEPS - 1) * MIB)
    assert finding["growth"]["bytes_per_second"] == pytest.approx(MIB, rel=0.1)


def test_growth_fails_only_a_gate_on_warnings(bench):
    run_holder(bench, steady)
    assert bench.gpuleak("report", bench.reports).returncode == 0
    assert bench.gpuleak("report", "--fail-on", "warning", bench.reports).returncode == 23


def test_only_the_ranks_that_grow_are_named(bench):
    for rank, shape in enumerate([levels_off, steady, levels_off, steady]):
        run_holder(bench, shape, RANK=rank, WORLD_SIZE=4)
    [finding] = bench.faults()
    assert (finding["kind"], finding["ranks"]) == ("growth", [1, 3])


def test_the_peak_and_its_holder_are_exact_though_it_lasted_one_step(bench):
    run_holder(bench, lambda step: 900 if step == 123 else 10)
    peak = peak_of(bench.report(), "device-memory")
    assert (peak["count"], peak["bytes"]) == (900, 900 * MIB)
    [holder] = peak["holders"]
    assert (holder["bytes"], holder["site"]["line"]) == (900 * MIB, line_with(CALLS["device-memory"]))
    assert "900 MiB device" in bench.gpuleak("report", bench.reports).stdout


@pytest.mark.parametrize("shape", [steady, levels_off])
def test_a_killed_process(bench, shape):
    with live_holder(bench) as program:
        program.follow(shape)
        program.kill()
    report = bench.report(status=[0])
    assert [process["state"] for process in report["processes"]] == ["terminated"]
    assert [finding["kind"] for finding in faults_of(report)] == (["growth"] if shape is steady else [])
    assert all(finding["growth"]["seconds_until_full"] is None for finding in faults_of(report))
    assert "killed" in report["verdict"]


def test_a_running_process_is_told_when_the_gpu_will_be_full(bench):
    room = 1000
    with live_holder(bench, GPULEAK_SIM_MEMORY=(2 * STEPS + room) * MIB) as program:
        program.follow(lambda step: 2 * step)
        report = bench.report(status=[0])
        text = bench.gpuleak("report", bench.reports).stdout
    assert [process["state"] for process in report["processes"]] == ["running"]
    [finding] = faults_of(report)
    assert finding["growth"]["seconds_until_full"] == pytest.approx(room / 2, rel=0.1)
    assert "GPU is full in" in text and "still running" in text


def test_a_running_process_that_is_level_is_silent_and_not_called_clean(bench):
    with live_holder(bench) as program:
        program.follow(levels_off)
        report = bench.report(status=[0])
    assert faults_of(report) == []
    assert "still running" in report["verdict"]


def test_reading_a_live_run_leaves_it_alone(bench):
    def held(report):
        return sum(site["at_end"]["count"] for site in report["sites"] if site["resource"] == "device-memory")

    with live_holder(bench) as program:
        for count in (7, 300, 20):
            program.follow(lambda step: count, steps=1)
            assert held(bench.report(status=[0])) == count
        program.finish()
    report = bench.report(status=[0])
    assert ([process["state"] for process in report["processes"]], held(report)) == (["exited"], 0)


def test_a_ledger_is_read_while_it_is_being_written(bench):
    program = bench.compile("""
        #include <poll.h>
        #include <vector>
        int main() {
          MUST(cudaFree(nullptr));
          std::puts("started");
          std::fflush(stdout);
          pollfd input{0, POLLIN, 0};
          for (size_t round = 0; poll(&input, 1, 0) == 0; ++round) {
            std::vector<cudaEvent_t> events(round * 997 % 20000);
            for (auto& event : events) MUST(cudaEventCreate(&event));
            for (auto& event : events) MUST(cudaEventDestroy(event));
          }
        }""")
    with subprocess.Popen([program], env=bench.preloaded(), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"started\n"
        for _ in range(10):
            report = bench.report(status=[0])
            assert report["complete"] and report["processes"][0]["state"] == "running"
    assert process.returncode == 0


@pytest.mark.parametrize("later", [300, 100])
def test_two_snapshots_of_a_live_run_can_be_compared(bench, later):
    with live_holder(bench) as program:
        for name, count in (("before.json", 100), ("after.json", later)):
            program.follow(lambda step: count, steps=1)
            (bench.folder / name).write_text(json.dumps(bench.report(status=[0])))
    done = bench.gpuleak("diff", "before.json", "after.json")
    assert done.returncode == 0, done.stderr
    assert (f"holder.cpp:{line_with(CALLS['device-memory'])}" in done.stdout) == (later > 100), done.stdout


@pytest.mark.parametrize("resource, shape, grows", [("stream", steady, True), ("stream", levels_off, False),
                                                    ("device-memory", steady, False)])
def test_the_memory_behind_handles_is_unexplained(bench, resource, shape, grows):
    run_holder(bench, shape, resource)
    report = bench.report()
    [gpu] = report["gpus"]
    behind_a_stream = 546 * MIB / 1000
    assert gpu["unexplained_bytes_per_second"] == pytest.approx(behind_a_stream if grows else 0, rel=0.1)
    assert ("unexplained part grew" in " ".join(bench.gpuleak("report", bench.reports).stdout.split())) == grows
    assert "other processes" in " ".join(bench.gpuleak("report", "--notes", bench.reports).stdout.split())


@pytest.mark.parametrize("keeps", [True, False])
def test_growth_that_no_hook_sees_is_still_told(bench, keeps):
    clock(bench)
    bench.record(bench.compile(f"""
        extern "C" void skip_seconds(int);
        extern "C" CUresult cuSimHiddenStreamCreate(CUstream*, unsigned);
        int main() {{
          void* buffer;
          MUST(cudaMalloc(&buffer, MiB));
          for (int step = 0; step < 600; ++step) {{
            CUstream stream;
            if ({int(keeps)} || step < 100) MUST(cuSimHiddenStreamCreate(&stream, 0));
            skip_seconds(1);
            MUST(cudaMemset(buffer, 0, 16));
          }}
          MUST(cudaFree(buffer));
        }}""", flags=["-lclock"]))
    report = bench.report()
    assert of_kind(report, "growth") == []
    assert (report["gpus"][0]["unexplained_bytes_per_second"] > 0) == keeps
