"""Where the preload writes, and what it does when it cannot."""

import json
import os
import resource
import stat

import pytest

HOLDS_MANY = """#include <vector>
int main(int count, char** words) {
  void* lost;
  MUST(cudaMalloc(&lost, 777));
  if (count > 1) MUST(std::system(words[1]));
  std::vector<void*> many(20000);
  for (void*& p : many) MUST(cudaMalloc(&p, 8));
  for (void* p : many) MUST(cudaFree(p));
  std::puts("done");
  std::fflush(stdout);
  if (count > 2) raise(SIGKILL);
}"""

# Stands in for a file system: $FAULT says what it cannot do.
FILE_SYSTEM = """#include <dlfcn.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <cerrno>
#include <string>
static bool fault(const char* name) { return std::strstr(std::getenv("FAULT"), name) != nullptr; }
static bool in_reports(int fd) {
  char path[4096] = {};
  return readlink(("/proc/self/fd/" + std::to_string(fd)).c_str(), path, 4095) > 0 && std::strstr(path, "/reports/");
}
#define NEXT(name) ((decltype(&name))dlsym(RTLD_NEXT, #name))
extern "C" {
int fallocate64(int fd, int mode, off64_t offset, off64_t size) {
  if (fault("no-fallocate")) return errno = EOPNOTSUPP, -1;
  if (fault("full") && offset >= (fault("later") ? 200000 : 0)) return errno = ENOSPC, -1;
  return NEXT(fallocate64)(fd, mode, offset, size);
}
ssize_t write(int fd, const void* bytes, size_t size) {
  return fault("full") && in_reports(fd) ? (errno = ENOSPC, -1) : NEXT(write)(fd, bytes, size);
}
void* mmap64(void* at, size_t size, int protection, int flags, int fd, off64_t offset) noexcept {
  if (fault("no-mmap") && (flags & MAP_SHARED) && in_reports(fd)) return errno = ENODEV, MAP_FAILED;
  return NEXT(mmap64)(at, size, protection, flags, fd, offset);
}
int statfs64(const char* path, struct statfs64* out) noexcept {
  const int status = NEXT(statfs64)(path, out);
  if (fault("nfs") && std::strstr(path, "/reports")) out->f_type = 0x6969;
  return status;
}
int mkdir(const char* path, mode_t mode) noexcept {
  return fault("read-only") ? (errno = EROFS, -1) : NEXT(mkdir)(path, mode);
}
}"""


def on_file_system(bench, fault, *arguments):
    shim = bench.compile(FILE_SYSTEM, "libfaults.so", None, shared=True)
    return bench.record(bench.compile(HOLDS_MANY), *arguments, LD_PRELOAD=f"{bench.library} {shim}", FAULT=fault)


def endings(folder):
    return sorted(path.suffix for path in folder.glob("[!.]*"))


def assert_unharmed_and_told(done, cause):
    assert (done.returncode, done.stdout) == (0, "done\n")
    [line] = done.stderr.splitlines()
    assert line.startswith("gpuleak: ") and cause in line and "GPULEAK_DIR" in line


@pytest.mark.parametrize("fault", ["full", "full-later"])
def test_a_full_disk_harms_nothing_and_passes_no_gate(bench, fault):
    assert_unharmed_and_told(on_file_system(bench, fault), "No space left")
    assert endings(bench.reports)
    assert bench.gpuleak("report", "--fail-on", "never", bench.reports).returncode == 2


def test_a_read_only_folder_harms_nothing(bench):
    assert_unharmed_and_told(on_file_system(bench, "read-only"), "Read-only file system")


def test_a_file_size_limit_gives_an_incomplete_report(bench):
    done = bench.execute([bench.compile(HOLDS_MANY)], bench.preloaded(),
                         preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)))
    assert_unharmed_and_told(done, "File too large")
    report = bench.report(status=(2,))
    assert not report["complete"] and [f["bytes"] for f in report["findings"] if f["severity"] == "error"] == [777]


def test_a_deleted_folder_is_made_again(bench):
    assert_unharmed_and_told(bench.record(bench.compile(HOLDS_MANY), f"rm -r {bench.reports}"), "No such file")
    assert not bench.report(status=(2,))["complete"]


@pytest.mark.parametrize("fault", ["no-fallocate", "no-mmap", "nfs"])
def test_a_lesser_file_system_still_gives_a_whole_report(bench, fault):
    assert on_file_system(bench, fault).stdout == "done\n"
    assert [f["bytes"] for f in bench.faults()] == [777]
    assert endings(bench.reports) == ([".json", ".ledger"] if fault == "no-fallocate" else [".json"])


def test_a_ledger_kept_off_a_network_folder_is_found_after_a_kill(bench):
    on_file_system(bench, "nfs", "true", "kill")
    [pointer] = bench.reports.glob("[!.]*")
    try:
        assert [f["kind"] for f in bench.report()["findings"] if f["bytes"] == 777] == ["live-at-termination"]
    finally:
        os.unlink(pointer.read_text().strip())


def test_files_are_private_and_hold_no_variables(bench):
    bench.execute([bench.compile(HOLDS_MANY)], bench.preloaded(TOKEN="hunter2-secret", RANK=0), umask=0)
    assert endings(bench.reports) == [".json", ".ledger", ".marker"]
    assert stat.S_IMODE(bench.reports.stat().st_mode) == 0o700
    for path in bench.reports.iterdir():
        assert stat.S_IMODE(path.stat().st_mode) == 0o600 and b"hunter2" not in path.read_bytes()


def test_links_planted_under_its_names_are_not_followed(bench):
    victim = bench.folder / "victim"
    victim.write_text("precious")
    bench.reports.mkdir()
    plant = "; ".join(f"ln -s {victim} reports/$(uname -n).$$.{ending}"
                      for ending in ("json", "ledger", "ledger.tmp", "pointer", "marker", "2.ledger.tmp"))
    done = bench.bare("sh", "-c", f"{plant}; LD_PRELOAD={bench.library} RANK=0 exec {bench.compile(HOLDS_MANY)}",
                      GPULEAK_DIR=bench.reports)
    assert (done.returncode, victim.read_text()) == (0, "precious")
    assert [path.suffix for path in bench.reports.glob("*.json") if not path.is_symlink()] == [".json"]


def test_an_automatic_folder_that_is_a_link_is_refused(bench):
    (bench.folder / "elsewhere").mkdir()
    (bench.folder / "gpuleak.app.job7").symlink_to("elsewhere")
    done = bench.record(bench.compile(HOLDS_MANY), GPULEAK_DIR=None, PMIX_RANK=0, PMIX_NAMESPACE="job7")
    assert_unharmed_and_told(done, "not permitted")
    assert not any((bench.folder / "elsewhere").iterdir())


def test_each_run_gets_its_own_folder_which_its_children_share(bench):
    program = bench.compile(HOLDS_MANY)
    for _ in range(2):
        done = bench.record(program, f"cd / && {program}", GPULEAK_DIR=None)
    folders = sorted(bench.folder.glob("gpuleak.app.*"))
    assert [len(list(folder.glob("*.json"))) for folder in folders] == [2, 2]
    last_line = done.stderr.splitlines()[-1]
    assert last_line in [f"gpuleak: 1 resource never released; see: gpuleak report {f.name}" for f in folders]


def test_a_program_without_cuda_gets_no_message_and_no_report(bench):
    done = bench.record("sh", "-c", "ls | cat", GPULEAK_DIR=None)
    assert (done.returncode, done.stdout, done.stderr, list(bench.folder.iterdir())) == (0, "", "", [])


def test_a_destroyed_context_writes_an_interim_report_but_not_each_of_thousands(bench):
    program = bench.compile("""#include <sys/inotify.h>
    int main() {
      MUST(cuInit(0));
      const int watch = inotify_init1(IN_NONBLOCK);
      MUST(inotify_add_watch(watch, "reports", IN_MOVED_TO | IN_MOVED_FROM) < 0);
      for (int i = 0; i < 3000; ++i) {
        CUcontext context;
        MUST(cuDevicePrimaryCtxRetain(&context, 0) || cuDevicePrimaryCtxRelease(0));
      }
      static char events[1 << 20];
      std::printf("%ld\\n", read(watch, events, sizeof events) / 64);
      std::fflush(stdout);
      raise(SIGKILL);
    }""")
    assert int(bench.record(program).stdout) < 300
    [interim] = bench.reports.glob("*.json")
    assert json.loads(interim.read_text())["complete"] is False
    assert bench.report()["complete"]


def test_the_ledger_follows_what_is_live_not_the_length_of_the_run(bench):
    program = bench.compile("""#include <thread>
    int main(int, char** words) {
      for (int round = std::atoi(words[1]); round > 0; --round) std::thread([] {
        for (int i = 0; i < 1000; ++i) { void* p; MUST(cudaMalloc(&p, 8 + i) || cudaFree(p)); }
      }).join();
    }""")
    sizes = []
    for rounds in (100, 1000):
        bench.record(program, rounds, GPULEAK_DIR=bench.folder / str(rounds))
        sizes += [path.stat().st_size for path in (bench.folder / str(rounds)).glob("*.ledger")]
    assert sizes[1] <= 2 * sizes[0] < 4 << 20
