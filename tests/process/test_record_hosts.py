"""Programs that are hard to live in. Each must behave as it does bare, and get the right report."""

import random
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

CHURN = """
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <atomic>
#include <stdexcept>
#include <thread>
#include <vector>
void churn() {
  void* p;
  cudaEvent_t event;
  if (cudaMalloc(&p, 256) == cudaSuccess) cudaFree(p);
  if (cudaEventCreate(&event) == cudaSuccess) cudaEventRecord(event), cudaEventDestroy(event);
}
void lose() { void* lost; MUST(cudaMalloc(&lost, 777)); }
"""

HOSTS = {
    "before main": "const bool early = (lose(), true); int main() { churn(); }",
    "closes every descriptor": """int main() {
      churn();
      for (int fd = 3; fd < 1024; ++fd) close(fd);
      int files[8];
      for (int& file : files) file = open(".", O_TMPFILE | O_RDWR, 0600);
      std::vector<void*> many(5000);
      for (void*& p : many) MUST(cudaMalloc(&p, 8));
      std::thread(lose).join();
      for (void* p : many) MUST(cudaFree(p));
      for (int file : files) std::printf("%d %ld\\n", file, lseek(file, 0, SEEK_END));
    }""",
    "changes directory and environment": 'int main() { MUST(chdir("/") || clearenv()); lose(); }',
    "small stack": """int main() {
      pthread_attr_t small;
      pthread_t thread;
      pthread_attr_init(&small);
      MUST(pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN + 8192));
      MUST(pthread_create(&thread, &small, [](void*) -> void* {
        for (int i = 0; i < 100; ++i) churn();
        lose();
        std::exit(0);
      }, nullptr));
      pause();
    }""",
    "errno": """int main() {
      churn();
      for (int i = 0; i < 50; ++i) { errno = 1000 + i; churn(); std::printf("%d\\n", errno); }
      lose();
    }""",
    "pthread_exit and cancellation": """struct Cleanup { ~Cleanup() { churn(); } };
    int main() {
      std::thread([] { Cleanup cleanup; lose(); pthread_exit(nullptr); }).join();
      std::thread([] {
        Cleanup cleanup;
        pthread_cancel(pthread_self());
        std::vector<void*> many(5000);
        for (void*& p : many) cudaMalloc(&p, 8);
        for (void* p : many) cudaFree(p);
        _exit(write(1, "", 0) + 5);
      }).join();
    }""",
    "thread-local and key destructors": """struct Owner { void* p; ~Owner() { cudaFree(p); } };
    int main() {
      churn();
      static pthread_key_t key;
      pthread_key_create(&key, [](void* p) { cudaFree(p); });
      for (int i = 0; i < 50; ++i) std::thread([] {
        thread_local Owner owner;
        void* p;
        MUST(cudaMalloc(&owner.p, 8) || cudaMalloc(&p, 8) || pthread_setspecific(key, p));
      }).join();
      lose();
    }""",
    "forks while others allocate": """int main() {
      lose();
      std::atomic<bool> stop{false};
      std::vector<std::thread> threads;
      for (int i = 0; i < 3; ++i) threads.emplace_back([&] { while (!stop) churn(); });
      for (int i = 0; i < 30; ++i) {
        const pid_t child = i % 2 ? fork() : vfork();
        if (child == 0) _exit(7);
        int status;
        MUST(waitpid(child, &status, 0) != child || WEXITSTATUS(status) != 7);
      }
      stop = true;
      for (auto& thread : threads) thread.join();
    }""",
    "a switched stack": """#include <ucontext.h>
    int main() {
      static ucontext_t here, there;
      std::vector<char> stack(1 << 17);
      getcontext(&there);
      there.uc_stack = {stack.data(), 0, stack.size()};
      there.uc_link = &here;
      makecontext(&there, [] { for (int i = 0; i < 100; ++i) churn(); lose(); }, 0);
      swapcontext(&here, &there);
    }""",
    "deeper than a stack is kept": """int descend(int n) { n ? descend(n - 1) : (lose(), 0); return getpid(); }
    int main() { descend(500); }""",
}


def the_leak(bench):
    return [("leak", 777, bench.line_of("&lost"))]


def found(bench):
    return [(f["kind"], f["bytes"], f["site"]["line"]) for f in bench.faults()]


@pytest.mark.parametrize("unwinder", ["libunwind", "glibc"])
@pytest.mark.parametrize("host", HOSTS)
def test_a_hard_host_behaves_as_it_does_bare(bench, host, unwinder):
    program = bench.compile(CHURN + HOSTS[host])
    done = bench.record(program, GPULEAK_DIR="reports", GPULEAK_UNWINDER=unwinder)
    assert (done.returncode, done.stdout) == (0, bench.bare(program).stdout)
    assert found(bench) == the_leak(bench)
    assert ("glibc" in bench.gpuleak("report", bench.reports).stdout) == (unwinder == "glibc")


@pytest.mark.parametrize("escape", ['throw std::runtime_error("thrown")', "pthread_exit(nullptr)"])
def test_unwinding_passes_through_a_hook(bench, escape):
    other = bench.compile(CHURN + f'extern "C" CUresult cuStreamQuery(CUstream) {{ {escape}; }}', "libother.so",
                          "shared", shared=True)
    program = bench.compile(CHURN + """
    struct Cleanup { ~Cleanup() { std::puts("unwound"); } };
    int main() {
      churn();
      std::thread([] {
        Cleanup cleanup;
        try { cuStreamQuery(nullptr); } catch (const std::runtime_error&) {}
      }).join();
      lose();
    }""")
    done = bench.record(program, LD_PRELOAD=f"{bench.library} {other}")
    assert (done.returncode, done.stdout, found(bench)) == (0, "unwound\n", the_leak(bench))


def test_threads_that_race_the_exit_never_crash_or_hang(bench):
    program = bench.compile(CHURN + """int main() {
      churn();
      for (int i = 0; i < 4; ++i) std::thread([] { for (;;) churn(); }).detach();
      usleep(3000);
    }""")
    assert [bench.record(program).returncode for _ in range(30)] == [0] * 30
    # They do call CUDA too late, and the exit does catch them holding something.
    assert {f["kind"] for f in bench.faults()} <= {"call-after-shutdown", "leak"}


def test_code_loaded_where_other_code_was_gets_its_own_lines(bench):
    for name, padding in (("first", ""), ("second", "\n" * 20)):
        bench.compile(padding + f"""extern "C" void work() {{
          volatile char frame[{len(padding) * 50 + 8}]{{}};
          void* p;
          for (int i = 0; i < 40; ++i) MUST(cudaMalloc(&p, 100 + frame[0]));
        }}""", f"{name}.so", "shared", shared=True)
    program = bench.compile("""#include <dlfcn.h>
    int main(int count, char** words) {
      MUST(cudaFree(nullptr));
      for (int i = 1; i < count; ++i) {
        void* plugin = dlopen(words[i], RTLD_NOW);
        ((void (*)())dlsym(plugin, "work"))();
        dlclose(plugin);
      }
    }""", runtime="shared")
    assert bench.record(program, "./first.so", "./second.so", "./first.so").returncode == 0
    faults = bench.faults()
    assert sorted((f["site"]["line"], f["count"]) for f in faults) == [(5, 80), (25, 40)]
    assert all("main" in [frame["function"] for frame in f["stacks"]["acquired"]] for f in faults)


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
@pytest.mark.parametrize("last, kind", [("continue", "leak"), ("kill", None)])
def test_under_a_debugger(bench, last, kind):
    program = bench.compile(CHURN + "int main() { lose(); return getppid() < 0; }")
    commands = [f"set environment LD_PRELOAD={bench.library}", "set startup-with-shell off", "break lose", "run",
                "finish", "break cudaFree", last]
    done = bench.bare("gdb", "-batch", "-nx", *(f"--eval-command={c}" for c in commands), program,
                      GPULEAK_DIR=bench.reports)
    if "ptrace" in done.stderr:
        pytest.skip("tracing is not allowed here")
    assert [f["kind"] for f in bench.report()["findings"] if f["bytes"] == 777] == [kind or "live-at-termination"]


@pytest.mark.parametrize("ending, state, severity", [
    ("_exit(0)", "exited", "error"), ("quick_exit(0)", "exited", "error"), ("_Exit(3)", "exited", "warning"),
    ("std::abort()", "terminated", "note"), ("raise(SIGSEGV)", "terminated", "note"),
    ("raise(SIGTERM)", "terminated", "note"), ('execlp("true", "true", nullptr)', "terminated", "note")])
def test_every_ending_leaves_a_report(bench, ending, state, severity):
    program = bench.compile(CHURN + f"int main() {{ lose(); {ending}; }}")
    assert bench.record(program).returncode == bench.bare(program).returncode
    report = bench.report()
    assert [process["state"] for process in report["processes"]] == [state]
    assert [f["severity"] for f in report["findings"] if f["bytes"] == 777] == [severity]


def test_a_crash_names_the_call_under_way(bench):
    other = bench.compile('extern "C" CUresult cuStreamQuery(CUstream) { return (CUresult)raise(SIGSEGV); }',
                          "libother.so", None, shared=True)
    program = bench.compile(CHURN + "int main() { churn(); cuStreamQuery(nullptr); }")
    assert bench.record(program, LD_PRELOAD=f"{bench.library} {other}").returncode == -signal.SIGSEGV
    assert "cuStreamQuery" in bench.gpuleak("report", bench.reports).stdout


def test_200_kills_at_random_moments_leave_readable_reports_with_no_error(bench):
    program = bench.compile(CHURN + """
    void hold(int depth) {
      void *p, *pinned;
      cudaStream_t stream;
      MUST(cudaStreamCreate(&stream) || cudaMallocAsync(&p, 64 + depth, stream) || cudaMallocHost(&pinned, 64));
      if (depth > 0) hold(depth - 1);
      churn();
      MUST(cudaMemsetAsync(p, 0, 64, stream) || cudaFreeAsync(p, stream) || cudaFreeHost(pinned));
      MUST(cudaStreamDestroy(stream));
    }
    int main() {
      MUST(cudaFree(nullptr));
      SHOW(0);
      for (int i = 0; i < 8; ++i) std::thread([i] { for (int n = i;; ++n) hold(n % 40); }).detach();
      pause();
    }""")

    def kill_and_report(seed):
        folder = bench.folder / f"kill{seed}"
        with subprocess.Popen([program], env=bench.preloaded(GPULEAK_DIR=folder), stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            time.sleep(random.Random(seed).uniform(0, 0.04))
            process.kill()
        done = bench.gpuleak("report", folder)
        shutil.rmtree(folder)
        return process.returncode, done.returncode, "" if done.returncode == 0 else done.stdout + done.stderr

    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(kill_and_report, range(200))) == {(-signal.SIGKILL, 0, "")}


def test_a_handle_made_where_no_hook_sees_is_not_taken_for_a_dead_one(bench):
    program = bench.compile("""
    extern "C" CUresult cuSimHiddenStreamCreate(CUstream*, unsigned);
    int main() {
      cudaStream_t dead, hidden = nullptr;
      MUST(cudaStreamCreate(&dead) || cudaStreamDestroy(dead));
      for (int i = 0; i < 100000 && hidden != dead; ++i) {
        if (hidden != nullptr) MUST(cudaStreamDestroy(hidden));
        MUST(cuSimHiddenStreamCreate(&hidden, 0));
      }
      MUST(hidden != dead);
      MUST(cudaStreamSynchronize(hidden) || cudaStreamDestroy(hidden));
    }""")
    assert (bench.record(program).returncode, bench.faults()) == (0, [])
