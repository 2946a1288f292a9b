"""Whether a leak is lost or referenced, in hosts that make that hard to tell. The cases cover the ways to hold one."""

import shutil
import subprocess
import sys

import pytest

ONE_OF_EACH = """
#include <atomic>
#include <thread>
#include <vector>
void** table;
[[gnu::noinline]] void leak() {
  table = new void*[4];
  MUST(cudaMalloc(&table[2], 1000));
  void* forgotten;
  MUST(cudaMalloc(&forgotten, 2000));
}
"""
PLAIN = ONE_OF_EACH + "int main() { leak(); }"
SINGLETON = """
void* workspace() {
  static void* memory = [] { void* p; MUST(cudaMalloc(&p, 3000)); return p; }();
  return memory;
}
int main() { return workspace() == nullptr; }
"""


def reaches(bench, *arguments):
    leaks = [finding for finding in bench.report(*arguments)["findings"] if finding["resource"] == "device-memory"]
    return {leak["bytes"]: (leak["reach"], leak["severity"]) for leak in leaks}


def assert_in_doubt(bench, cause):
    for policy in ("all", "lost"):
        assert reaches(bench, "--leaks", policy) == {1000: ("unknown", "error"), 2000: ("unknown", "error")}
    assert all(cause in " ".join(finding["notes"]) for finding in bench.faults("--leaks", "lost"))


def test_lost_ones_come_first_and_only_they_fail_with_leaks_lost(bench):
    bench.record(bench.compile(PLAIN.replace("1000", "5000")))
    assert [(f["reach"], f.get("held_by")) for f in bench.faults()] == [("lost", None),
                                                                        ("referenced", "the global table")]
    assert reaches(bench, "--leaks", "lost") == {5000: ("referenced", "note"), 2000: ("lost", "error")}


def test_leaks_lost_also_judges_a_saved_report(bench):
    app = bench.compile("void* table; int main() { MUST(cudaMalloc(&table, 64)); }")
    assert bench.gpuleak("run", "-o", "saved.json", "--", app).returncode == 23
    done = bench.gpuleak("report", "--leaks", "lost", "saved.json")
    assert done.returncode == 0 and "64 B of device memory still referenced" in done.stdout


def test_a_singleton_passes_in_the_line_at_exit_too(bench):
    assert bench.record(bench.compile(SINGLETON)).stderr == ""
    assert reaches(bench) == {3000: ("referenced", "note")}


@pytest.mark.parametrize("library", ["libjemalloc.so.2", "libtcmalloc_minimal.so.4"])
@pytest.mark.parametrize("how", ["linked", "preloaded first", "preloaded last"])
def test_another_malloc_leaves_it_unknown(bench, library, how):
    if library not in subprocess.run(["/sbin/ldconfig", "-p"], capture_output=True, text=True).stdout:
        pytest.skip(f"needs {library}")
    app = bench.compile(PLAIN, flags=["-Wl,--no-as-needed", f"-l:{library}"] if how == "linked" else [])
    preloads = {"linked": bench.library, "preloaded first": f"{library}:{bench.library}",
                "preloaded last": f"{bench.library}:{library}"}
    assert bench.record(app, LD_PRELOAD=preloads[how]).returncode == 0
    assert_in_doubt(bench, "another malloc")


def test_a_malloc_inside_the_program_leaves_it_unknown(bench):
    own = """
      extern "C" {
      alignas(16) char arena[64 * MiB];
      size_t used;
      void* malloc(size_t bytes) { return arena + __atomic_fetch_add(&used, (bytes + 31) / 16 * 16, 0); }
      void* calloc(size_t count, size_t size) { return malloc(count * size); }
      void* realloc(void* old, size_t bytes) { void* p = malloc(bytes); return old ? memmove(p, old, bytes) : p; }
      void free(void*) {}
      }"""
    assert bench.record(bench.compile(own + PLAIN, flags=["-fno-builtin"])).returncode == 0
    assert_in_doubt(bench, "another malloc")


def test_address_sanitizer_leaves_it_unknown(bench):
    done = bench.record("setarch", "-R", bench.compile(PLAIN, flags=["-fsanitize=address"]),
                        ASAN_OPTIONS="detect_leaks=0")
    assert done.returncode == 0 and "AddressSanitizer" not in done.stderr
    assert_in_doubt(bench, "checker's heap")


def test_a_stripped_program_leaves_it_unknown(bench):
    bench.record(bench.compile(PLAIN, runtime="shared", flags=["-s"]))
    assert_in_doubt(bench, "no symbols")


def test_a_search_that_runs_out_of_time_says_how_to_give_it_more(bench):
    assert bench.record(bench.compile(PLAIN), GPULEAK_SEARCH_MS=0).returncode == 0
    assert_in_doubt(bench, "ran out of time (GPULEAK_SEARCH_MS")


@pytest.mark.parametrize("limit, is_refused", [("60000", False), ("4294967295", False), ("", False), ("5s", True),
                                               ("0.5", True), ("-1", True), ("9" * 30, True)])
def test_a_limit_on_the_search_is_a_whole_number_or_the_usual_one_holds(bench, limit, is_refused):
    done = bench.record(bench.compile(PLAIN), GPULEAK_SEARCH_MS=limit)
    assert done.returncode == 0
    assert (f"GPULEAK_SEARCH_MS is '{limit}'" in done.stderr) == is_refused
    assert reaches(bench) == {1000: ("referenced", "error"), 2000: ("lost", "error")}


def test_the_search_reads_nothing_of_a_mapping_that_follows_the_programs_memory(bench):
    """Under the real driver that can be the GPU's registers. A read of this file would give it blocks."""
    done = bench.record(bench.compile(r"""
    #include <sys/mman.h>
    #include <sys/stat.h>
    #include <sys/wait.h>
    char* volatile table;
    int main() {
      const int device = memfd_create("device", 0);
      constexpr size_t kOwn = 3 * 4096, kDevice = 32 * 4096;
      MUST(ftruncate(device, kDevice));
      if (fork() == 0) {
        table = (char*)mmap(nullptr, 4096 + kOwn + kDevice, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0) + 4096;
        mmap(table, kOwn, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
        mmap(table + kOwn, kDevice, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, device, 0);
        MUST(cudaMalloc((void**)(table + kOwn) - 1, 1000));
        return 0;
      }
      wait(nullptr);
      struct stat file;
      MUST(fstat(device, &file));
      std::printf("%ld", file.st_blocks);
    }"""))
    assert (done.stdout, reaches(bench)) == ("0", {1000: ("referenced", "error")})


def test_in_doubt_a_singleton_stays_an_error(bench):
    bench.record(bench.compile(SINGLETON, runtime="shared", flags=["-s"]))
    assert reaches(bench) == {3000: ("unknown", "error")}


def test_busy_threads_never_make_it_lost(bench):
    app = bench.compile(ONE_OF_EACH + """
      std::atomic<int> started;
      void juggle(size_t bytes) {
        auto* holder = new std::vector<void*>(1);
        MUST(cudaMalloc(&holder->front(), bytes));
        ++started;
        for (size_t i = 0;; ++i) {
          auto* next = new std::vector<void*>(1 + i * 7919 % 40000);
          std::swap(next->back(), holder->back());
          delete holder;
          holder = next;
        }
      }
      int main() {
        leak();
        for (size_t i = 1; i <= 4; ++i) std::thread(juggle, i).detach();
        while (started < 4) usleep(1000);
      }""")
    for _ in range(10):
        assert bench.record(app).returncode == 0
    found = bench.faults()
    assert sum(finding["count"] for finding in found) == 60
    assert "lost" not in {finding["reach"] for finding in found}
    assert [f["reach"] for f in found if f["site"]["line"] == bench.line_of("&forgotten")] == ["unknown"]


def test_sleeping_threads_leave_no_doubt(bench):
    bench.record(bench.compile(ONE_OF_EACH + """
      int main() {
        for (int i = 0; i < 4; ++i) std::thread([] { std::vector<char> own(1000); pause(); }).detach();
        usleep(300000);
        leak();
      }"""))
    assert reaches(bench) == {1000: ("referenced", "error"), 2000: ("lost", "error")}


@pytest.mark.parametrize("fiber_does, main_does", [("exit(0)", "work()"),
                                                   ("pause()", "std::thread(work).detach(); usleep(500000)")])
def test_a_thread_on_a_fiber_leaves_what_its_own_stack_holds_in_doubt(bench, fiber_does, main_does):
    bench.record(bench.compile(ONE_OF_EACH + f"""
      #include <ucontext.h>
      void work() {{
        void* held;
        MUST(cudaMalloc(&held, 3000));
        ucontext_t back, fiber;
        getcontext(&fiber);
        fiber.uc_stack = {{mmap(nullptr, MiB, 3, MAP_SHARED | MAP_ANONYMOUS, -1, 0), 0, MiB}};
        makecontext(&fiber, [] {{ {fiber_does}; }}, 0);
        swapcontext(&back, &fiber);
        MUST(cudaFree(held));
      }}
      int main() {{
        std::thread(leak).join();
        {main_does};
      }}"""))
    found = reaches(bench, "--leaks", "lost")
    assert found[3000] == ("unknown", "error") and found[1000] == ("referenced", "note")


def test_the_heap_around_a_fibers_stack_is_no_reference(bench):
    bench.record(bench.compile("""
      #include <ucontext.h>
      int main() {
        ucontext_t fiber;
        getcontext(&fiber);
        fiber.uc_stack = {malloc(100000), 0, 100000};
        makecontext(&fiber, [] { MUST(cudaMalloc(new void*[10000] + 5000, 2000)); exit(0); }, 0);
        setcontext(&fiber);
      }"""))
    assert reaches(bench, "--leaks", "lost") == {2000: ("unknown", "error")}


HAZARDS = {
    "unreadable page": 'hazard = mmap(nullptr, MiB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);',
    "unmapped page": "hazard = mmap(nullptr, MiB, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); munmap(hazard, MiB);",
    "file cut short": 'hazard = mmap(nullptr, MiB, 3, MAP_PRIVATE, memfd_create("empty", 0), 0);',
    "untouched terabyte": "hazard = mmap(nullptr, MiB * MiB, 3, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);",
    "guarded global": "alignas(4096) static char page[4096]; MUST(mprotect(page, 4096, PROT_NONE));",
    "damaged heap": "hazard = malloc(5000); static_cast<volatile size_t*>(hazard)[-1] = ~size_t{0} / 3;",
}


@pytest.mark.parametrize("name", HAZARDS)
def test_the_search_survives(bench, name):
    app = bench.compile(ONE_OF_EACH + f"void* hazard;\nint main() {{ leak(); {HAZARDS[name]} }}")
    assert bench.record(app).returncode == 0
    found = reaches(bench)
    assert found[1000][0] in ("referenced", "unknown") and found[2000][0] in ("lost", "unknown")


def test_a_driver_can_still_read_what_it_has_freed(bench):
    bench.compile("""
      long read_after_free() {
        long* volatile block = static_cast<long*>(malloc(200));
        static_cast<volatile long*>(block)[10] = 42;
        free(block);
        return block[10];
      }""", "libcuda.so.0", runtime=None, shared=True, flags=["-w", "-Wl,-soname,libcuda.so.0"])
    app = bench.compile("long read_after_free(); int main() { MUST(cudaFree(nullptr)); return read_after_free(); }",
                        flags=["-l:libcuda.so.0"])
    assert bench.record(app).returncode == 42


def test_a_process_that_was_killed_is_not_searched(bench):
    bench.record(bench.compile(ONE_OF_EACH + "int main() { leak(); raise(SIGKILL); }"))
    assert not any(finding.get("reach") in ("lost", "referenced") for finding in bench.report()["findings"])


def test_a_global_of_a_shared_library_is_named(bench):
    bench.compile('void* cache; void fill() { MUST(cudaMalloc(&cache, 64)); }', "libcache.so", "shared", shared=True)
    bench.record(bench.compile("void fill(); int main() { fill(); }", runtime="shared", flags=["-lcache"]))
    assert [finding["held_by"] for finding in bench.faults()] == ["the global cache"]


def test_fortran(bench):
    if not shutil.which("gfortran"):
        pytest.skip("needs gfortran")
    (bench.folder / "app.f90").write_text("""
      module fields
        use iso_c_binding
        type(c_ptr), allocatable :: levels(:)
        interface
          integer(c_int) function cudaMalloc(address, bytes) bind(c, name="cudaMalloc")
            import
            type(c_ptr) :: address
            integer(c_size_t), value :: bytes
          end function
        end interface
      contains
        subroutine step()
          type(c_ptr) :: scratch
          if (cudaMalloc(scratch, 2000_c_size_t) /= 0) stop 1
        end subroutine
      end module
      program app
        use fields
        allocate(levels(3))
        if (cudaMalloc(levels(2), 1000_c_size_t) /= 0) stop 1
        call step()
      end program""")
    built = bench.bare("gfortran", "-g", "-O1", "-ffree-form", "app.f90", "-o", "app", f"-L{bench.sim}", "-lcudart")
    assert built.returncode == 0, built.stderr
    assert bench.record("./app").returncode == 0
    assert [(f["bytes"], f["reach"], f.get("held_by")) for f in bench.faults()] == [
        (2000, "lost", None), (1000, "referenced", "the global fields::levels")]


def test_python_keeps_its_verdict(bench):
    script = "import ctypes; p = ctypes.c_void_p(); ctypes.CDLL('libcudart.so').cudaMalloc(ctypes.byref(p), 64)"
    assert bench.record(sys.executable, "-c", script).returncode == 0
    assert [(finding["bytes"], finding["severity"]) for finding in bench.faults()] == [(64, "error")]
