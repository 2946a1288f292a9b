"""The site is the line that called the allocator: a known one, one that is guessed, or one that the user names."""

import pytest
from views_support import clock

TWO_CALLERS = """
int main() {
  void* grid = CALL(4 * MiB);
  void* halo = CALL(MiB);
  return grid == halo;
}
"""
BODY = "(size_t bytes) { void* p; MUST(cudaMalloc(&p, bytes)); return p; }"

# A namespace and a function for each. Only the names are the projects'.
KNOWN = {
    "RMM": ("rmm::mr", "obtain"),
    "Kokkos": ("Kokkos::Impl", "obtain"),
    "Umpire": ("umpire::alloc", "obtain"),
    "RAJA": ("camp::resources", "obtain"),
    "AMReX": ("amrex", "obtain"),
    "ggml": ("", "ggml_backend_cuda_obtain"),
    "Thrust": ("thrust::system", "obtain"),
    "CUB": ("cub", "obtain"),
    "GROMACS buffers": ("", "pmalloc"),
    "Geryon": ("ucl_cudadr", "obtain"),
}


def wrapped(bench, function, space="", flags=()):
    definition = f"[[gnu::noinline]] void* {function}{BODY}"
    source = f"namespace {space} {{\n{definition}\n}}" if space else definition
    return bench.compile(source + TWO_CALLERS.replace("CALL", f"{space}::{function}"), flags=flags)


def lines(bench, *arguments):
    return [finding["site"]["line"] for finding in bench.faults(*arguments)]


def callers(bench):
    return [bench.line_of("void* grid"), bench.line_of("void* halo")]


@pytest.mark.parametrize("name", KNOWN)
def test_a_known_allocator_gives_a_finding_for_each_caller(bench, name):
    space, function = KNOWN[name]
    bench.record(wrapped(bench, function, space))
    found = bench.faults()
    assert [(f["site"]["line"], f["owner"]) for f in found] == [(line, "application") for line in callers(bench)]
    [frame] = [frame for frame in found[0]["stacks"]["acquired"] if frame["role"] == "allocator"]
    assert (frame["library"], frame.get("guessed")) == (name, None)


@pytest.mark.parametrize("function", ["device_alloc", "gpuMalloc", "AllocateOnDevice"])
@pytest.mark.parametrize("flags", [["-O0"], ["-O2"]])
def test_a_function_that_is_named_like_an_allocator_is_one(bench, function, flags):
    bench.record(wrapped(bench, function, flags=flags))
    assert lines(bench) == callers(bench)
    text = bench.gpuleak("report", bench.reports).stdout
    assert f"allocated by cudaMalloc through {function}" in text
    assert f"pass --wrapper not:{function}" in text
    # Its memory may be a pool's, which cudaFree must not get.
    assert "help: release it when it is no longer needed" in text


@pytest.mark.parametrize("function,space,word", [("device_alloc", "", "not:device_alloc"),
                                                 ("obtain", "rmm", "not:RMM"), ("obtain", "rmm", "not:rmm::*")])
def test_a_wrapper_can_be_denied(bench, function, space, word):
    bench.record(wrapped(bench, function, space))
    [finding] = bench.faults("--wrapper", word)
    assert (finding["site"]["line"], finding["count"]) == (bench.line_of("cudaMalloc"), 2)
    assert not any("taken for a wrapper" in note for note in finding["notes"])


def test_the_report_says_how_to_name_a_wrapper(bench):
    bench.record(wrapped(bench, "get", "pool"))
    [finding] = bench.faults()
    assert finding["site"]["line"] == bench.line_of("cudaMalloc")
    assert any("pass --wrapper pool::get to" in note for note in finding["notes"])
    for word in ("pool::get", "pool::*", "get"):
        assert lines(bench, "--wrapper", word) == callers(bench)
    assert lines(bench, "--wrapper", "pool::ge") == [bench.line_of("cudaMalloc")]


def test_a_library_list_can_name_an_allocator(bench):
    bench.record(wrapped(bench, "get", "pool"))
    (bench.folder / "own.ini").write_text("[Our pool]\nrole = allocator\nfunction = pool::*\n")
    assert lines(bench, "--libraries", "own.ini") == callers(bench)


@pytest.mark.parametrize("word", ["", "not:", "get(size_t)", "Pool<float>::get"])
def test_a_name_that_cannot_match_is_refused(bench, word):
    done = bench.gpuleak("run", "--wrapper", word, "--", "true")
    assert done.returncode == 2 and "--wrapper Pool::get" in done.stderr


@pytest.mark.parametrize("releases,is_wrapper", [("MUST(cudaFree(first));", True), ("", False)])
def test_callers_that_release_outside_it_show_a_wrapper(bench, releases, is_wrapper):
    bench.record(bench.compile(f"""
      [[gnu::noinline]] void* obtain{BODY}
      int main() {{
        void* first = obtain(MiB);
        void* second = obtain(MiB);
        {releases}
        return first == second;
      }}"""))
    assert lines(bench) == [bench.line_of("void* second" if is_wrapper else "cudaMalloc")]


def test_peaks_and_sites_name_the_callers_too(bench):
    bench.record(wrapped(bench, "device_alloc"))
    grid, halo = callers(bench)
    assert f"from app.cpp:{grid} (4.0 MiB) and app.cpp:{halo} (1.0 MiB)" in bench.gpuleak("report", "reports").stdout
    sites = [site for site in bench.report()["sites"] if site["resource"] == "device-memory"]
    assert [site["stacks"]["acquired"][site["calls"]["acquired"]["site"]]["line"] for site in sites] == [grid, halo]


def test_growth_is_at_the_caller_that_grows(bench):
    clock(bench)
    bench.record(bench.compile(f"""
      extern "C" void skip_seconds(int);
      [[gnu::noinline]] void* device_alloc{BODY}
      int main() {{
        void* history[600];
        for (void*& kept : history) {{
          kept = device_alloc(MiB);
          MUST(cudaFree(device_alloc(MiB)));
          skip_seconds(1);
        }}
        for (void* kept : history) MUST(cudaFree(kept));
      }}""", flags=["-lclock"]))
    assert [(f["kind"], f["site"]["line"]) for f in bench.faults()] == [("growth", bench.line_of("kept = "))]


def test_a_stack_is_not_cut_above_the_frame_where_two_paths_part(bench):
    layers = "\n".join(f"[[gnu::noinline]] void layer{n}() {{ layer{n - 1}(); }}" for n in range(1, 12))
    bench.record(bench.compile(f"""
      [[gnu::noinline]] void layer0() {{ void* p; MUST(cudaMalloc(&p, MiB)); }}
      {layers}
      [[gnu::noinline]] void read_mesh() {{ layer11(); }}
      [[gnu::noinline]] void read_restart() {{ layer11(); }}
      int main() {{ read_mesh(); read_restart(); }}"""))
    text = bench.gpuleak("report", bench.reports).stdout
    assert "in read_mesh()" in text and "in read_restart()" in text
