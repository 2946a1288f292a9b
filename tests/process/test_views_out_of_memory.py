"""Failed allocations, from the program to the report."""

import pytest
from views_support import MIB, faults_of, of_kind

GPU = 1024 * MIB
PROGRAM = """
int main() {
  void *weights, *cache[3], *pooled, *batch = nullptr;
  cudaStream_t streams[5];
  MUST(cudaMalloc(&weights, 400 * MiB));
  for (void*& block : cache) MUST(cudaMalloc(&block, 100 * MiB));
  for (cudaStream_t& stream : streams) MUST(cudaStreamCreate(&stream));
  MUST(cudaMallocAsync(&pooled, 10 * MiB, streams[0]));
  %s
  MUST(cudaFree(batch));
  MUST(cudaFreeAsync(pooled, streams[0]));
  for (cudaStream_t stream : streams) MUST(cudaStreamDestroy(stream));
  for (void* block : cache) MUST(cudaFree(block));
  MUST(cudaFree(weights));
}
"""
TOO_LARGE = "SHOW(cudaMalloc(&batch, 500 * MiB));"
EMPTY_THE_CACHE = "for (void*& block : cache) { MUST(cudaFree(block)); block = nullptr; }"


def run(bench, middle):
    program = bench.compile(PROGRAM % middle)
    bare = bench.bare(program, GPULEAK_SIM_MEMORY=GPU)
    recorded = bench.record(program, GPULEAK_SIM_MEMORY=GPU)
    assert (recorded.returncode, recorded.stdout) == (bare.returncode, bare.stdout)
    return bench.report(status=[0])


def test_the_holders_are_those_of_that_moment(bench):
    [finding] = faults_of(run(bench, TOO_LARGE))
    assert (finding["kind"], finding["severity"], finding["bytes"]) == ("out-of-memory", "warning", 500 * MIB)
    assert finding["site"]["line"] == bench.line_of("SHOW")
    pressure = finding["pressure"]
    assert [(holder["site"]["line"], holder["count"], holder["bytes"], holder["owner"])
            for holder in pressure["holders"][:2]] == [(bench.line_of("&weights"), 1, 400 * MIB, "application"),
                                                       (bench.line_of("&block"), 3, 300 * MIB, "application")]
    assert {"resource": "stream", "count": 5, "bytes": 0} in pressure["totals"]
    assert pressure["gpu_total"] == GPU and 0 < pressure["gpu_free"] <= GPU - 710 * MIB
    assert pressure["driver_pool"]["reserved"] >= pressure["driver_pool"]["used"] == 10 * MIB
    text = bench.gpuleak("report", bench.reports).stdout
    assert all(part in text for part in ("500 MiB", "400 MiB", "5 streams", "free of 1.0 GiB")), text


def test_a_request_that_fits_is_silent(bench):
    report = run(bench, "SHOW(cudaMalloc(&batch, 100 * MiB));")
    assert faults_of(report) == of_kind(report, "out-of-memory") == []


def test_a_retry_that_succeeds_is_a_note(bench):
    report = run(bench, f"{TOO_LARGE}\n{EMPTY_THE_CACHE}\nMUST(cudaMalloc(&batch, 500 * MiB));")
    assert faults_of(report) == []
    assert [finding["severity"] for finding in of_kind(report, "out-of-memory")] == ["note"]


def test_asking_for_a_little_less_each_time_is_a_note(bench):
    report = run(bench, "for (size_t size = 900 * MiB; cudaMalloc(&batch, size); size = size / 10 * 9) {}")
    assert faults_of(report) == []
    assert [finding["severity"] for finding in of_kind(report, "out-of-memory")] == ["note"]


@pytest.mark.parametrize("then", [TOO_LARGE.replace("SHOW", "(void)"), "MUST(cudaMalloc(&batch, 256));"],
                         ids=["fails-again", "allocates-something-else"])
def test_no_other_sequel_excuses_it(bench, then):
    faults = faults_of(run(bench, f"{TOO_LARGE}\n{then}"))
    assert {finding["kind"] for finding in faults} == {"out-of-memory"}
    assert bench.line_of("SHOW") in [finding["site"]["line"] for finding in faults]


@pytest.mark.parametrize("call, resource", [
    ("SHOW(cudaMallocAsync(&batch, 500 * MiB, streams[0]));", "pool-memory"),
    ("CUmemGenericAllocationHandle handle; auto where = pinned_on_device_0();"
     "SHOW(cuMemCreate(&handle, 500 * MiB, &where, 0));", "vmm-allocation"),
    ("size_t pitch; SHOW(cudaMallocPitch(&batch, &pitch, MiB, 500));", "device-memory"),
], ids=["async", "vmm", "pitch"])
def test_other_allocators(bench, call, resource):
    [finding] = faults_of(run(bench, call))
    assert (finding["kind"], finding["resource"], finding["bytes"]) == ("out-of-memory", resource, 500 * MIB)


@pytest.mark.parametrize("ending", ["abort();", "raise(SIGKILL);"])
def test_it_is_reported_when_the_program_dies_of_it(bench, ending):
    report = run(bench, f"{TOO_LARGE}\n{ending}")
    [finding] = faults_of(report)
    assert (finding["kind"], finding["pressure"]["holders"][0]["bytes"]) == ("out-of-memory", 400 * MIB)
    assert report["processes"][0]["state"] == "terminated"
