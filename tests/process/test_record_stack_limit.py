"""The limit on distinct stacks: the ledger stays bounded, and no verdict rests on a stack that was cut short."""

import json

import pytest

LIMIT = 1000
# Each bit of `path` picks one of two calls, so each value has a stack of its own.
PATHS = r"""
#include <string>
#define STAY asm volatile("" ::: "memory")
__attribute__((noinline)) void step(bool leaks) {
  void* memory;
  MUST(cudaMalloc(&memory, 256));
  if (!leaks) MUST(cudaFree(memory));
}
__attribute__((noinline)) void walk(long path, int bits, bool leaks) {
  if (bits == 0) step(leaks);
  else if (path % 2) { walk(path / 2, bits - 1, leaks); STAY; }
  else { walk(path / 2, bits - 1, leaks); asm volatile("nop" ::: "memory"); }
  STAY;
}
__attribute__((noinline)) void elsewhere(int depth) {
  void* other;
  if (depth > 0) elsewhere(depth - 1); else MUST(cudaMalloc(&other, 512));
  STAY;
}
int main(int, char** words) {
  const long paths = atol(words[1]);
  const std::string leak = words[2];
  for (long path = 0; path < paths; ++path)
    walk(path * 40503, 20, leak == "all" || (leak == "first" && path == 1) || (leak == "last" && path == paths - 1));
  if (leak == "elsewhere") elsewhere(20);
}"""


@pytest.fixture(scope="module")
def program(module_bench):
    return module_bench.compile(PATHS)


@pytest.mark.parametrize("limit, is_small", [(LIMIT, True), (None, False)])
def test_the_limit_bounds_the_ledger(bench, program, limit, is_small):
    bench.record(program, 40 * LIMIT, "none", GPULEAK_STACKS=limit)
    [ledger] = bench.reports.glob("*.ledger")
    assert (ledger.stat().st_size < 8 << 20) == is_small


@pytest.mark.parametrize("paths, is_reached", [(LIMIT // 3, False), (20 * LIMIT, True)])
def test_a_clean_run_passes_and_states_the_limit_if_it_reached_it(bench, program, paths, is_reached):
    done = bench.gpuleak("run", "--", program, paths, "none", GPULEAK_STACKS=LIMIT)
    words = " ".join(done.stderr.split())
    assert done.returncode == 0
    assert ("more than 1,000 distinct stacks" in words and "GPULEAK_STACKS" in words) == is_reached


@pytest.mark.parametrize("leak, line", [("first", "&memory, 256"), ("elsewhere", "&other, 512")])
def test_a_leak_before_the_limit_or_in_a_new_place_keeps_its_whole_stack(module_bench, bench, program, leak, line):
    bench.record(program, 20 * LIMIT, leak, GPULEAK_STACKS=LIMIT)
    [finding] = bench.report(status=(23,))["findings"]
    [record] = (json.loads(path.read_text()) for path in bench.reports.glob("*.json"))
    [stack] = (record["stacks"][one["stack"]] for one in record["holdings"] if one["resource"] == "device-memory")
    assert finding["site"]["line"] == module_bench.line_of(line)
    assert record["stack_limit"] == LIMIT and len(stack["frames"]) > 20 and not stack["truncated"]


@pytest.mark.parametrize("evidence", ["ledger", "json"])
def test_a_leak_with_a_shortened_stack_is_shown_and_proves_nothing(module_bench, bench, program, evidence):
    bench.record(program, 20 * LIMIT, "last", GPULEAK_STACKS=LIMIT)
    if evidence == "json":
        next(bench.reports.glob("*.ledger")).unlink()
    report = bench.report(status=(2,))
    assert [finding["site"]["line"] for finding in report["findings"]] == [module_bench.line_of("&memory, 256")]
    assert "a higher GPULEAK_STACKS" in report["problems"][0]["message"]
    (bench.folder / "all.supp").write_text("leak:step\n")
    bench.report("--suppressions", "all.supp", status=(2,))


def test_live_resources_raise_the_limit(bench, program):
    bench.record(program, 5 * LIMIT, "all", GPULEAK_STACKS=LIMIT)
    [record] = (json.loads(path.read_text()) for path in bench.reports.glob("*.json"))
    assert sum(one["resource"] == "device-memory" for one in record["holdings"]) == 5 * LIMIT
    assert "stack_limit" not in record


def test_a_limit_that_is_no_number_is_refused(bench, program):
    done = bench.record(program, 10, "none", GPULEAK_STACKS="1e6")
    assert done.returncode == 0 and "GPULEAK_STACKS is '1e6', so the usual limit holds" in done.stderr
    assert bench.report(status=(0,))["remarks"] == []
