"""Kokkos, by a stand-in that has its names and loads a tool through its tools interface."""

import pytest

KOKKOS = """
#include <dlfcn.h>
struct Space { char name[64]; };
using Listener = void(Space, const char*, const void*, uint64_t);
namespace Kokkos {
namespace Tools::Experimental { struct { Listener* allocate_data; } current_callbacks; }
using Tools::Experimental::current_callbacks;
namespace Impl {
struct CudaInternal {
  void* scratch;
  void* staging;
  cudaStream_t stream;
  void initialize() {
    MUST(cudaMalloc(&scratch, 8192));
    MUST(cudaMallocHost(&staging, 1024));
    MUST(cudaStreamCreate(&stream));
  }
  void finalize() { MUST(cudaFree(scratch) || cudaFreeHost(staging) || cudaStreamDestroy(stream)); }
} instance;
}
void initialize() {
  if (const char* path = std::getenv("KOKKOS_TOOLS_LIBS"); path != nullptr && *path != 0)
    current_callbacks.allocate_data = (Listener*)dlsym(dlopen(path, RTLD_NOW | RTLD_GLOBAL), "kokkosp_allocate_data");
  Impl::instance.initialize();
}
void finalize() { Impl::instance.finalize(); }
struct View {
  void* data;
  View(const char* label, size_t bytes) {
    MUST(cudaMalloc(&data, bytes));
    if (current_callbacks.allocate_data) current_callbacks.allocate_data({"Cuda"}, label, data, bytes);
  }
  ~View() { MUST(cudaFree(data)); }
};
}
int main(int count, char** words) {
  const auto told = [&](const char* word) { return count > 1 && std::strcmp(words[1], word) == 0; };
  if (told("own-callback"))
    Kokkos::current_callbacks.allocate_data = [](Space, const char* label, const void*, uint64_t) { puts(label); };
  Kokkos::initialize();
  Kokkos::View("density", 4096);
  if (!told("clean") && !told("no-finalize")) new Kokkos::View("pressure", MiB);
  if (!told("no-finalize")) Kokkos::finalize();
  return std::system("echo ${KOKKOS_TOOLS_LIBS+set}");
}
"""
TOOL = """
struct Space { char name[64]; };
extern "C" void kokkosp_allocate_data(Space space, const char* label, const void*, uint64_t bytes) {
  std::printf("%s %s %lu\\n", space.name, label, bytes);
}
"""


@pytest.fixture(scope="module")
def app(module_bench):
    return module_bench.compile(KOKKOS, flags=["-O0"])


def names(bench):
    return [finding.get("names") for finding in bench.faults()]


def test_a_correct_program_is_clean(bench, app):
    assert bench.gpuleak("run", "--fail-on", "warning", "--", app, "clean").returncode == 0


def test_a_leaked_view_shows_its_label_and_the_environment_stays(bench, app):
    assert bench.record(app).stdout == bench.bare(app).stdout == "\n"
    [finding] = bench.faults()
    assert finding["names"] == ["pressure"] and "new Kokkos::View" in finding["site"]["source"]


@pytest.mark.parametrize("source,heard", [(TOOL, "Cuda pressure 1048576"), ("", "set")])
def test_the_users_tool_hears_what_it_does_bare(bench, app, source, heard):
    tool = bench.compile(source, "tool.so", runtime=None, shared=True)
    output = bench.record(app, KOKKOS_TOOLS_LIBS=tool).stdout
    assert heard in output and output == bench.bare(app, KOKKOS_TOOLS_LIBS=tool).stdout
    assert names(bench) == [["pressure"]]


def test_callbacks_that_the_program_set_are_left_alone(bench, app):
    assert "pressure" in bench.record(app, "own-callback").stdout
    assert names(bench) == [None]


def test_an_empty_variable_turns_labels_off(bench, app):
    bench.record(app, KOKKOS_TOOLS_LIBS="")
    assert names(bench) == [None]


@pytest.mark.parametrize("policy", ["all", "lost"])
def test_a_missing_finalize_is_one_finding(bench, app, policy):
    bench.record(app, "no-finalize")
    [finding] = bench.faults("--leaks", policy)
    assert "Kokkos::initialize();" in finding["site"]["source"]
    assert finding["help"] == "call Kokkos::finalize before the program ends"
    assert finding["notes"] == [
        "Kokkos keeps this until Kokkos::finalize, and also 1.0 KiB of pinned memory and 1 stream"]


def test_a_baseline_with_sites_inside_kokkos_passes_and_nothing_is_called_fixed(bench, app):
    bench.record(app, "no-finalize")
    bench.gpuleak("report", "--wrapper", "not:Kokkos::*", "-o", "known.json", bench.reports)
    assert bench.gpuleak("report", "known.json").stdout.count("error[leak]") == 3
    report = bench.report("--baseline", "known.json", status=[0])
    assert report["fixed"] == []
