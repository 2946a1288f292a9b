"""Calls after shutdown and in forked children, under every linkage of the runtime."""

import subprocess

import pytest

OWNER = """
struct Buffers {
  void* memory[3]{};
  cudaStream_t stream{};
  void release() {
    if (stream == nullptr) return;
    SHOW(cudaStreamSynchronize(stream));
    for (void* each : memory) SHOW(cudaFree(each));
    SHOW(cudaStreamDestroy(stream));
    stream = nullptr;
  }
  ~Buffers() {
    release();
    int device;
    SHOW(cudaGetDevice(&device) + cudaFree(nullptr));
  }
} buffers;

extern "C" void work(bool in_time) {
  for (void*& each : buffers.memory) MUST(cudaMalloc(&each, 1000));
  MUST(cudaStreamCreate(&buffers.stream));
  if (in_time) buffers.release();
}
"""
MAIN = 'extern "C" void work(bool);\nint main(int count, char**) { work(count > 1); }\n'
LINKAGES = ["static", "shared", "static-in-library", "static-without-pie", "static-per-thread"]


def build(bench, linkage):
    if linkage == "static-in-library":
        bench.compile(OWNER, "libowner.so", shared=True)
        return bench.compile(MAIN, runtime=None, flags=["-lowner"]), "libowner.so"
    flags = {"static-without-pie": ["-no-pie"], "static-per-thread": ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"]}
    return bench.compile(OWNER + MAIN, runtime=linkage.split("-")[0], flags=flags.get(linkage, [])), "app"


def late_calls(bench):
    return sorted((f["site"]["line"], f["kind"], f["count"], f["bytes"]) for f in bench.faults())


def expected(bench, source="app"):
    return [(bench.line_of(call, source), "call-after-shutdown", count, size)
            for call, count, size in (("Synchronize", 1, 0), ("cudaFree(each)", 3, 3000), ("StreamDestroy", 1, 0))]


@pytest.mark.parametrize("linkage", LINKAGES)
def test_every_late_call_is_found_and_gets_its_usual_result(bench, linkage):
    program, source = build(bench, linkage)
    done = bench.record(program)
    assert (done.returncode, done.stdout) == (0, bench.bare(program).stdout)
    assert late_calls(bench) == expected(bench, source)


@pytest.mark.parametrize("linkage", ["static", "shared"])
def test_the_same_calls_in_time_are_silent(bench, linkage):
    done = bench.record(build(bench, linkage)[0], "in-time")
    assert (done.returncode, done.stderr, bench.faults()) == (0, "", [])


def test_the_shared_runtime_needs_no_patching(bench):
    bench.record(build(bench, "shared")[0], GPULEAK_PATCH=0)
    assert late_calls(bench) == expected(bench)


@pytest.mark.parametrize("why", ["stripped", "switched-off"])
def test_a_leak_admits_that_a_late_free_could_not_be_seen(bench, why):
    program, _ = build(bench, "static")
    if why == "stripped":
        subprocess.run(["strip", program], check=True)
    bench.record(program, GPULEAK_PATCH=int(why == "stripped"))
    assert {f["kind"] for f in bench.faults()} == {"leak"}
    assert "cannot be ruled out" in bench.gpuleak("report", bench.reports).stdout


def test_a_leak_makes_no_such_excuse_when_late_calls_were_watched(bench):
    bench.record(bench.compile("int main() { void* p; MUST(cudaMalloc(&p, 8)); }"))
    text = bench.gpuleak("report", bench.reports).stdout
    assert "leak" in text and "cannot be ruled out" not in text


def test_patching_works_when_the_one_byte_jump_has_nowhere_to_land(bench):
    program = bench.compile(OWNER + """
    int main() {
      work(false);
      int distance;
      std::memcpy(&distance, (const char*)&cudaFree + 1, 4);
      const auto landing = ((uintptr_t)&cudaFree + distance - 4 * MiB) & ~(MiB - 1);
      mmap((void*)landing, 8 * MiB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    }""")
    bench.record(program)
    assert late_calls(bench) == expected(bench)


def test_threads_that_run_the_runtime_while_it_is_patched_come_to_no_harm(bench):
    program = bench.compile("""#include <thread>
    int main() {
      MUST(cudaFree(nullptr));
      for (int i = 0; i < 4; ++i) std::thread([] { for (;;) cudaFree(nullptr); }).detach();
      usleep(2000);
    }""")
    assert [bench.record(program).returncode for _ in range(30)] == [0] * 30
    # A thread may be binding its context just as the driver shuts down, and that call really is late.
    assert {fault["kind"] for fault in bench.faults()} <= {"call-after-shutdown"}


FORKS = """
int main(int, char** words) {
  void *parents, *childs;
  MUST(cudaMalloc(&parents, 4096));
  if (fork() == 0) {
    if (words[1][0] == 'c') SHOW(cudaMalloc(&childs, 4096));
    if (words[1][0] == 'e') execlp("true", "true", nullptr);
    std::exit(0);
  }
  wait(nullptr);
  MUST(cudaFree(parents));
}"""


@pytest.mark.parametrize("runtime", ["static", "shared"])
def test_a_child_that_calls_cuda_is_found(bench, runtime):
    program = bench.compile(FORKS, runtime=runtime)
    assert bench.record(program, "call").stdout == bench.bare(program, "call").stdout
    assert late_calls(bench) == [(bench.line_of("&childs"), "use-after-fork", 1, 0)]


@pytest.mark.parametrize("child", ["exec", "leave"])
def test_a_child_that_does_not_leaves_nothing(bench, child):
    done = bench.record(bench.compile(FORKS), child)
    report = bench.report()
    assert (done.stderr, len(report["processes"]), bench.faults()) == ("", 1, [])


def test_a_plugin_that_was_rebuilt_and_reloaded_is_patched_by_its_new_symbols(bench):
    source = 'extern "C" int work() { void* p; return cudaMalloc(&p, 8) ?: cudaFree(p); }\n'
    bench.compile(source, "libplugin.so", shared=True)
    bench.compile(source + 'extern "C" void more() { asm(".fill 200, 4, 0"); }', "libnext.so", shared=True)
    program = bench.compile("""#include <dlfcn.h>
    int main() {
      MUST(cuInit(0));
      for (int round = 0; round < 2; ++round) {
        void* plugin = dlopen("./libplugin.so", RTLD_NOW);
        const auto work = (int (*)())dlsym(plugin, "work");
        MUST(work());
        if (fork() == 0) _exit(round == 1 ? work() : 3);
        int status;
        MUST(wait(&status) < 0 || WEXITSTATUS(status) != 3);
        if (round == 0) MUST(dlclose(plugin) || rename("libnext.so", "libplugin.so"));
      }
    }""", runtime=None)
    assert bench.record(program).returncode == 0
    assert [f["kind"] for f in bench.faults()] == ["use-after-fork"]


def test_a_free_between_the_runtimes_shutdown_and_the_drivers_is_late(bench):
    bench.compile("""void* memory;
    extern "C" void work(bool release) { SHOW(release ? cudaFree(memory) : cudaMalloc(&memory, 64)); }""",
                  "libplugin.so", shared=True)
    program = bench.compile("""#include <dlfcn.h>
    void (*work)(bool);
    int main() {
      MUST(cuInit(0) || std::atexit([] { work(true); }));
      work = (void (*)(bool))dlsym(dlopen("libplugin.so", RTLD_NOW), "work");
      work(false);
    }""", runtime=None)
    assert bench.record(program).stdout == bench.bare(program).stdout
    assert [(f["kind"], f["bytes"]) for f in bench.faults()] == [("call-after-shutdown", 64)]


@pytest.mark.parametrize("runtime", ["static", "shared"])
def test_a_forked_child_gets_few_new_mappings_and_no_writable_code(bench, runtime):
    done = bench.record(bench.compile(r"""
    #include <fstream>
    #include <string>
    #include <sys/wait.h>
    void show_code() {
      std::ifstream maps("/proc/self/maps");
      int code = 0, writable = 0;
      for (std::string line; std::getline(maps, line);) {
        code += line.find(" r-xp 00000000 00:00 0") != std::string::npos;
        writable += line.find(" rwxp ") != std::string::npos;
      }
      std::printf("%d %d\n", code, writable);
      std::fflush(stdout);
    }
    int main() {
      MUST(cudaFree(nullptr));
      show_code();
      if (fork() == 0) show_code(), _exit(0);
      wait(nullptr);
    }""", runtime=runtime))
    parents, parents_writable, childs, childs_writable = map(int, done.stdout.split())
    assert 0 < childs - parents <= 8 and parents_writable == childs_writable == 0
