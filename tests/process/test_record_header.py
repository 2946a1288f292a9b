"""gpuleak.h, with and without the preload."""

import subprocess

import pytest

HEADER = "#include <gpuleak.h>\n"


def errors(bench):
    return sorted(f["bytes"] for f in bench.faults())


def test_what_is_kept_on_purpose_is_no_leak(bench):
    program = bench.compile(HEADER + """int main(int count, char**) {
      void *marked, *scoped, *lost;
      MUST(cudaMalloc(&marked, 100));
      std::printf("%d %d %d\\n", gpuleak_is_active(), gpuleak_keep(marked), gpuleak_keep(&count));
      {
        const gpuleak_keep_scope outer;
        { const gpuleak_keep_scope inner; }
        MUST(cudaMalloc(&scoped, 200));
      }
      MUST(cudaMalloc(&lost, 300));
      if (count > 1) MUST(cudaDeviceReset());
    }""")
    assert bench.bare(program).stdout == "0 0 0\n"
    assert bench.record(program).stdout == "1 1 0\n"
    assert bench.record(program, "reset").returncode == 0
    assert sum(errors(bench)) == 2 * 300


def test_a_name_reaches_the_report(bench):
    bench.record(bench.compile(HEADER + """int main() {
      cudaStream_t stream;
      MUST(cudaStreamCreate(&stream) || !gpuleak_name(stream, "halo <exchange>"));
    }"""))
    assert "halo <exchange>" in bench.gpuleak("report", bench.reports).stdout


def test_a_checkpoint_counts_only_the_applications_later_resources(bench):
    program = bench.compile(HEADER + """
    extern "C" int cufftPlan3d(int*, int, int, int, int);
    extern "C" int cufftDestroy(int);
    void show(gpuleak_checkpoint_t since) {
      char text[80], brief[4];
      const size_t length = gpuleak_describe_since(since, text, sizeof text);
      MUST(gpuleak_describe_since(since, brief, sizeof brief) != length || std::strlen(brief) > 3);
      std::printf("%d %d [%s]\\n", (int)gpuleak_held_since(since).count, (int)gpuleak_held_since(since).bytes, text);
    }
    int main() {
      const auto start = gpuleak_checkpoint();
      void *before, *after;
      int plan;
      MUST(cudaMalloc(&before, 100));
      const auto middle = gpuleak_checkpoint();
      MUST(cudaMalloc(&after, 20) || cufftPlan3d(&plan, 8, 8, 8, 0x29) || cufftDestroy(plan));
      gpuleak_name(after, "later");
      show(middle);
      MUST(cudaFree(after));
      show(middle);
      show(start);
    }""", flags=["-lcufft"])
    assert bench.bare(program).stdout == "0 0 []\n" * 3
    assert bench.record(program).stdout == (
        '1 20 [1 device-memory, 20 bytes, "later"\n]\n0 0 []\n1 100 [1 device-memory, 100 bytes\n]\n')


@pytest.mark.parametrize("compiler", [["gcc", "-xc", "-std=c99"], ["gcc", "-xc", "-std=c99", "-no-pie", "-fno-pic"],
                                      ["g++", "-xc++", "-std=c++11"]])
def test_it_builds_cleanly_with_nothing_to_link(bench, compiler):
    source = HEADER + "int main(void) { return gpuleak_is_active(); }\n"
    subprocess.run([*compiler, "-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{bench.root}/interpose/include", "-",
                    "-o", bench.folder / "app"], input=source, text=True, check=True)
    assert (bench.bare("./app").returncode, bench.record("./app").returncode) == (0, 1)


@pytest.mark.parametrize("name, is_users", [("libtorch-myext.so", True), ("libtorch-0a1b2c3d.so", False),
                                            ("libtorch.so", False)])
def test_the_preload_and_the_command_agree_on_whose_a_library_is(bench, name, is_users):
    bench.compile("void work() { void* p; MUST(cudaMalloc(&p, 64)); }", name, "shared", shared=True)
    done = bench.record(bench.compile(HEADER + """void work();
        int main() { work(); std::printf("%d", static_cast<int>(gpuleak_held_since(0).bytes)); }""",
                                      runtime="shared", flags=[f"-l:{name}"]))
    assert done.stdout == ("64" if is_users else "0")
    assert ("1 resource never released" in done.stderr) == is_users
    assert errors(bench) == ([64] if is_users else [])
