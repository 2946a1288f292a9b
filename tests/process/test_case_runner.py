"""tests/check_cases.py runs a case again when it asks for that, and judges only the last run."""

import json
import shutil
import sys

import pytest

# The file counts the runs. Each leaks, so a run that was not forgotten would show in the count.
CASE = """// runtime: static
#include "case.h"
int main() {
  void* p;
  MUST(cudaMalloc(&p, 64));  // expect: leak device-memory count=1
  FILE* runs = std::fopen("%s", "a");
  std::fputc('x', runs);
  std::fflush(runs);
  if (std::ftell(runs) < %d) start_again();
}
"""


@pytest.mark.parametrize("runs_needed, runs_made, passes", [(1, 1, True), (3, 3, True), (6, 5, False)])
def test_a_case_is_run_again_a_few_times(bench, runs_needed, runs_made, passes):
    runs = bench.folder / "runs"
    shutil.copy(bench.root / "tests/cases/case.h", bench.folder)
    (bench.folder / "flaky.cpp").write_text(CASE % (runs, runs_needed))
    (bench.folder / "observed.json").write_text(json.dumps({"flaky": {"status": 0, "stdout": ""}}))
    done = bench.bare(sys.executable, bench.root / "tests/check_cases.py", "--cases", bench.folder, "--sim", bench.sim,
                      "--cuda", bench.cuda, "--cli", bench.cli, "--library", bench.library)
    assert done.stdout.splitlines()[-1].startswith("1 passed" if passes else "0 passed, 1 failed"), done.stderr
    assert len(runs.read_text()) == runs_made
