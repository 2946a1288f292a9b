"""The leaked handles of one function are one block of the text report."""

import re

import pytest

PROGRAM = """
cudaStream_t kept;
struct Solver {
  cudaStream_t compute, copy;
  cudaEvent_t marks[3];
  void* buffer;
  Solver(bool keeps) {
    MUST(cudaStreamCreate(&compute));
    MUST(cudaStreamCreate(&copy));
    for (auto& mark : marks) MUST(cudaEventCreate(&mark));
    MUST(cudaMalloc(&buffer, 4096));
    if (keeps) kept = copy;
  }
};
void other() {
  cudaEvent_t event;
  MUST(cudaEventCreate(&event));
}
int main(int argc, char** argv) {
  const char mode = argc > 1 ? argv[1][0] : ' ';
  delete new Solver(mode == 'k');  // first
  if (mode == 't') delete new Solver(false);  // second
  other();
  if (mode == 'r') MUST(cudaDeviceReset());
}
"""


@pytest.fixture(scope="module")
def app(module_bench):
    return module_bench.compile(PROGRAM, flags=["-O0"])


def blocks_of(bench, app, *arguments, options=()):
    done = bench.gpuleak("run", "--dir", bench.reports, *options, "--", app, *arguments)
    assert done.returncode == 23, done.stderr
    return done.stderr.split("\n\n")[:-1]


def group_in(blocks):
    [group] = [block for block in blocks if "in one function" in block]
    return group


def test_each_line_is_in_one_block_and_still_its_own_finding(bench, module_bench, app):
    blocks = blocks_of(bench, app)
    assert len(blocks) == 3 and len(bench.faults()) == 5
    group = group_in(blocks)
    assert group.startswith("error[leak]: 2 streams and 3 events never destroyed (3 errors in one function)\n")
    first = module_bench.line_of("&compute")
    assert re.findall(r"(\d+) \| (\d \w+)", group) == [(f"{first}", "1 stream"), (f"{first + 1}", "1 stream"),
                                                       (f"{first + 2}", "3 events")]
    assert group.count(f"app.cpp:{module_bench.line_of('// first')} in main") == 1 and group.count("= lost") == 1
    assert group.count("cudaStreamDestroy") == group.count("cudaEventDestroy") == 1


def test_what_holds_for_one_line_stands_under_it(bench, app):
    assert re.search(r"&copy\)\);\n += +still referenced by the global kept\n", group_in(blocks_of(bench, app, "keep")))


@pytest.mark.parametrize("mode, line", [("twice", "// second"), ("reset", "cudaDeviceReset")])
def test_the_shared_history_is_whole(bench, module_bench, app, mode, line):
    assert f"app.cpp:{module_bench.line_of(line)} in main" in group_in(blocks_of(bench, app, mode))


def test_full_stacks_shows_each_finding(bench, app):
    assert len(blocks_of(bench, app, options=["--full-stacks"])) == 5


def test_lines_with_other_callers_stay_apart(bench):
    app = bench.compile("""
        void make(bool stream) {
          cudaStream_t s;
          cudaEvent_t e;
          if (stream) MUST(cudaStreamCreate(&s));
          if (!stream) MUST(cudaEventCreate(&e));
        }
        int main() {
          make(true);
          make(false);
        }""", flags=["-O0"])
    assert len(blocks_of(bench, app)) == 2


def test_without_lines_each_call_has_its_address(bench):
    group = group_in(blocks_of(bench, bench.compile(PROGRAM, flags=["-O0", "-g0"])))
    assert re.findall(r"0x\w+ \| \d \w+ +(\w+)", group) == ["cudaStreamCreate", "cudaStreamCreate", "cudaEventCreate"]
