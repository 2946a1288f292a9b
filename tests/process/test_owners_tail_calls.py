"""Frames that tail calls or stripping have taken away."""

import shutil
import sys

import pytest

ADVICE = "-fno-optimize-sibling-calls"
# With exceptions, a region ends in a handler, and not in its last call.
OPENMP = ["-O2", "-fopenmp", "-fno-exceptions"]
REGIONS = """
#include <omp.h>
void* grids[2];
void* halos[2];
int main() {
  #pragma omp parallel num_threads(2)
  cudaMalloc(&grids[omp_get_thread_num()], 1000);
  SECOND
}
"""
SECOND = """
  #pragma omp parallel num_threads(2)
  cudaMalloc(&halos[omp_get_thread_num()], 2000);
"""


def text_of(bench):
    return bench.gpuleak("report", bench.reports).stdout


@pytest.mark.parametrize("dwarf", ["-gdwarf-4", "-gdwarf-5"])
def test_a_call_that_ends_a_region_is_at_its_line(bench, dwarf):
    bench.record(bench.compile(REGIONS.replace("SECOND", ""), flags=[*OPENMP, dwarf]))
    [finding] = bench.faults()
    assert (finding["owner"], finding["site"]["line"], finding["count"]) == ("application", bench.line_of("1000"), 2)
    assert finding["site"]["recovered"] and ADVICE not in text_of(bench)


def test_two_regions_with_the_same_end_are_never_mixed_up(bench):
    bench.record(bench.compile(REGIONS.replace("SECOND", SECOND), flags=OPENMP))
    found = bench.faults()
    assert {finding["owner"] for finding in found} == {"application"} and sum(f["bytes"] for f in found) == 6000
    assert {f["site"]["line"]: f["bytes"] // f["count"] for f in found if f["site"]} == {
        bench.line_of("1000"): 1000, bench.line_of("2000"): 2000}


def test_without_call_sites_it_is_still_the_applications_and_gets_the_advice(bench):
    bench.record(bench.compile(REGIONS.replace("SECOND", ""), flags=[*OPENMP, "-g0"]))
    assert {finding["owner"] for finding in bench.faults()} == {"application"}
    assert ADVICE in text_of(bench)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_function_that_ends_in_its_call_is_the_site(bench, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    bench.compiler, bench.precompiled = [compiler, *bench.compiler[1:]], []
    bench.record(bench.compile("""
      void* grid;
      [[gnu::noinline]] void make_grid() { cudaMalloc(&grid, MiB); }
      int main() {
        make_grid();
        return grid == nullptr;
      }""", flags=["-O2"]))
    [finding] = bench.faults()
    assert (finding["site"]["function"], finding["site"]["line"]) == ("make_grid()", bench.line_of("cudaMalloc"))


def test_a_global_of_a_librarys_type_gets_no_advice(bench):
    bench.record(bench.compile("""
      namespace thrust {
      struct device_vector {
        void* data = nullptr;
        void resize(size_t bytes) { MUST(cudaMalloc(&data, bytes)); }
        ~device_vector() { SHOW(cudaFree(data)); }
      };
      }
      thrust::device_vector field;
      int main() { field.resize(MiB); }"""))
    [finding] = bench.faults()
    assert finding["kind"] == "call-after-shutdown"
    assert f"at app.cpp:{bench.line_of('int main')} in main" in text_of(bench) and ADVICE not in text_of(bench)


def test_python_without_a_readable_frame_gets_no_advice(bench):
    script = ("import atexit, ctypes; p = ctypes.c_void_p();"
              "atexit.register(ctypes.CDLL('libcudart.so').cudaMalloc, ctypes.byref(p), 64)")
    bench.record(sys.executable, "-c", script)
    assert [finding["site"] for finding in bench.faults()] == [None]
    assert ADVICE not in text_of(bench)


def test_five_leaks_of_a_stripped_program_are_five_findings(bench):
    calls = "\n".join(f"MUST(cudaMalloc(&p, {size}));" for size in range(1, 6))
    bench.record(bench.compile(f"int main() {{ void* p;\n{calls} }}", flags=["-s"]))
    found = bench.faults()
    assert sorted(finding["bytes"] for finding in found) == [1, 2, 3, 4, 5]
    assert {finding["calls"]["acquired"]["name"] for finding in found} == {"cudaMalloc"}
