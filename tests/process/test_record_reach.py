"""Every way of reaching a CUDA function is seen, and other hooks keep working."""

import re
import subprocess

import pytest

START = """
#include <dlfcn.h>
using Alloc = CUresult (*)(CUdeviceptr*, size_t);
using Free = CUresult (*)(CUdeviceptr);
"""
LOOKUPS = {
    "handle": 'dlsym(dlopen("libcuda.so.1", RTLD_NOW), exported)',
    "default": "dlsym(RTLD_DEFAULT, exported)",
    "next": "dlsym(RTLD_NEXT, exported)",
    "program": "dlsym(dlopen(nullptr, RTLD_NOW), exported)",
    "proc-address": "[&] { void* f; MUST(cuGetProcAddress(plain, &f, 12000, 0, nullptr)); return f; }()",
    "old-proc-address": """[&] {
        void* f;
        auto get = (CUresult (*)(const char*, void**, int, cuuint64_t))dlsym(RTLD_DEFAULT, "cuGetProcAddress");
        MUST(get(plain, &f, 11030, 0));
        return f; }()""",
}

WRAPS_ALLOC = """
#include <dlfcn.h>
extern "C" CUresult cuMemAlloc_v2(CUdeviceptr* out, size_t bytes) {
  std::printf("wrapped %zu\\n", bytes);
  return ((decltype(&cuMemAlloc_v2))dlsym(RTLD_NEXT, "cuMemAlloc_v2"))(out, bytes);
}
"""

WRAPS_DLSYM = """
#include <dlfcn.h>
static decltype(&cuMemAlloc_v2) real;
static CUresult counted(CUdeviceptr* out, size_t bytes) {
  std::printf("wrapped %zu\\n", bytes);
  return real(out, bytes);
}
extern "C" void* dlsym(void* handle, const char* name) noexcept {
  static void* next = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5") ?: dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.17");
  void* found = ((void* (*)(void*, const char*))next)(handle, name);
  if (found == nullptr || std::strcmp(name, "cuMemAlloc_v2") != 0) return found;
  real = (decltype(real))found;
  return (void*)counted;
}
"""


def leaks(bench):
    return [(f["kind"], f["resource"], f["count"], f["bytes"], f["site"]["line"]) for f in bench.faults()]


def allocating_through(lookup):
    return START + f"""
    void* find(const char* exported, const char* plain) {{ return {lookup}; }}
    int main() {{
      MUST(cuInit(0));
      MUST(cudaFree(nullptr));
      const auto allocate = (Alloc)find("cuMemAlloc_v2", "cuMemAlloc");
      CUdeviceptr freed, lost;
      MUST(allocate(&freed, 100));
      MUST(allocate(&lost, 200));
      MUST(((Free)find("cuMemFree_v2", "cuMemFree"))(freed));
    }}"""


@pytest.mark.parametrize("way", LOOKUPS)
def test_a_function_that_was_looked_up_is_tracked(bench, way):
    program = bench.compile(allocating_through(LOOKUPS[way]))
    assert bench.record(program).returncode == 0
    assert leaks(bench) == [("leak", "device-memory", 1, 200, bench.line_of("&lost"))]


@pytest.mark.parametrize("handle", ["library", "RTLD_DEFAULT", "RTLD_NEXT"])
def test_a_function_that_was_looked_up_by_version_is_tracked(bench, handle):
    program = bench.compile(START + f"""int main() {{
      void *library = dlopen("libcublas.so.13", RTLD_NOW | RTLD_GLOBAL), *lost;
      MUST(dlvsym({handle}, "cublasCreate_v2", "another") != nullptr);
      MUST(((int (*)(void**))dlvsym({handle}, "cublasCreate_v2", "libcublas.so.13"))(&lost));
    }}""", runtime=None)
    assert bench.record(program).returncode == 0
    assert [(f["resource"], f["site"]["line"]) for f in bench.faults()] == [("library-handle", bench.line_of("&lost"))]


@pytest.mark.parametrize("ours_first", [True, False])
@pytest.mark.parametrize("wrapper, way", [(WRAPS_ALLOC, "default"), (WRAPS_DLSYM, "handle")], ids=["call", "dlsym"])
def test_another_preload_works_in_either_order(bench, wrapper, way, ours_first):
    other = bench.compile(wrapper, "libother.so", runtime=None, shared=True, flags=["-g0"])
    program = bench.compile(allocating_through(LOOKUPS[way]))
    preloads = [bench.library, other] if ours_first else [other, bench.library]
    done = bench.record(program, LD_PRELOAD=" ".join(map(str, preloads)))
    assert (done.returncode, done.stdout) == (0, "wrapped 100\nwrapped 200\n")
    assert [(f["kind"], f["count"], f["bytes"]) for f in bench.faults()] == [("leak", 1, 200)]


def test_lookups_answer_as_they_do_bare_when_cuda_is_absent(bench):
    bench.compile('#include <dlfcn.h>\nextern "C" int answer() { return 2; }', "libsecond.so", None, shared=True)
    bench.compile("""#include <dlfcn.h>
    extern "C" int answer() { return 10 + ((int (*)())dlsym(RTLD_NEXT, "answer"))(); }""", "libfirst.so", None,
                  shared=True)
    program = bench.compile("""#include <dlfcn.h>
    extern "C" int answer();
    int main() {
      for (void* handle : {RTLD_DEFAULT, RTLD_NEXT, dlopen(nullptr, RTLD_NOW), dlopen("libm.so.6", RTLD_NOW)}) {
        for (const char* name : {"cuInit", "cublasCreate_v2", "cuserid", "cuNoSuchThing"}) {
          const bool found = dlsym(handle, name) != nullptr;
          std::printf("%s %d %d\\n", name, found, dlerror() != nullptr);
        }
      }
      std::printf("%d\\n", answer());
    }""", runtime=None, flags=["-include", "initializer_list", "-Wl,--no-as-needed", "-lfirst", "-lsecond",
                               "-Wl,--as-needed"])
    done, bare = bench.record(program), bench.bare(program)
    assert bare.stdout.endswith("12\n")
    assert (done.stdout, done.stderr) == (bare.stdout, "")
    assert not bench.reports.exists()


def test_a_plugin_that_alone_links_the_driver_is_tracked(bench):
    bench.compile("""extern "C" int work() {
      CUcontext context;
      CUdeviceptr lost;
      MUST(cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context));
      MUST(cuMemAlloc(&lost, 300));
      return 0;
    }""", "plugin.so", None, shared=True)
    host = bench.compile("""#include <dlfcn.h>
    int main() {
      void* plugin = dlopen("./plugin.so", RTLD_LAZY | RTLD_LOCAL);
      ((int (*)())dlsym(plugin, "work"))();
      return dlclose(plugin);
    }""", runtime=None)
    assert bench.record(host).returncode == 0
    assert leaks(bench) == [("leak", "device-memory", 1, 300, bench.line_of("&lost", "plugin.so"))]


@pytest.mark.parametrize("binding", ["RTLD_LAZY", "RTLD_NOW"])
def test_two_releases_of_a_library_each_get_their_own_calls(bench, binding):
    for release in (12, 13):
        # At -O2 both are tail calls, whose return address lies in the host.
        bench.compile("""extern "C" {
        int cublasCreate_v2(void**);
        int cublasDestroy_v2(void*);
        int make(void** handle) { return cublasCreate_v2(handle); }
        int drop(void* handle) { return cublasDestroy_v2(handle); }
        }""", f"plugin{release}.so", None, ["-O2", f"-l:libcublas.so.{release}"], shared=True)
    host = bench.compile(f"""#include <dlfcn.h>
    int main() {{
      void* plugins[] = {{dlopen("./plugin12.so", {binding}), dlopen("./plugin13.so", {binding})}};
      void* releases[] = {{dlopen("libcublas.so.12", RTLD_NOW), dlopen("libcublas.so.13", RTLD_NOW)}};
      for (int i : {{0, 1}}) {{
        auto make = (int (*)(void**))dlsym(plugins[i], "make");
        void *first, *second, *lost;
        MUST(make(&first) || make(&second));
        MUST(make(&lost));
        MUST(((int (*)(void*))dlsym(plugins[i], "drop"))(first));
        MUST(((int (*)(void*))dlsym(releases[i], "cublasDestroy_v2"))(second));
      }}
    }}""", runtime=None, flags=["-include", "initializer_list"])
    assert bench.bare(host).returncode == 0
    assert bench.record(host).returncode == 0
    found = bench.faults()
    assert {(f["resource"], f["site"]["line"]) for f in found} == {("library-handle", bench.line_of("&lost"))}
    assert sum(f["count"] for f in found) == 2


def test_a_tool_that_patches_the_function_it_looked_up_sees_the_runtimes_calls(bench):
    if subprocess.run(["uname", "-m"], capture_output=True, text=True).stdout != "x86_64\n":
        pytest.skip("the patch is x86-64 code")
    program = bench.compile(START + r"""
    Alloc original;
    CUresult patched(CUdeviceptr* out, size_t bytes) {
      std::printf("patched %zu\n", bytes);
      return original(out, bytes);
    }
    void jump(unsigned char* from, void* to) {
      std::memcpy(from, "\xff\x25\0\0\0\0", 6);
      std::memcpy(from + 6, &to, 8);
    }
    int main() {
      MUST(cuInit(0));
      auto* code = (unsigned char*)dlsym(RTLD_DEFAULT, "cuMemAlloc_v2");
      for (int at : {0, 5, 10}) MUST(code[at] != 0xb8);  // mov $imm32, %eax: one of the few that UCX can move
      auto* moved = (unsigned char*)mmap(nullptr, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      std::memcpy(moved, code, 15);
      jump(moved + 15, code + 15);
      original = (Alloc)moved;
      MUST(mprotect((void*)((uintptr_t)code & ~4095UL), 4096, 7));
      jump(code, (void*)patched);
      void* lost;
      MUST(cudaMalloc(&lost, 400));
    }""", flags=["-include", "initializer_list"])
    assert bench.record(program).stdout == "patched 400\n"
    assert [(f["kind"], f["bytes"]) for f in bench.faults()] == [("leak", 400)]


@pytest.mark.parametrize("sanitizer, first", [("address", False), ("address", True), ("thread", False)])
def test_a_sanitized_build_runs_and_is_tracked(bench, sanitizer, first):
    program = bench.compile("int main() { void* lost; MUST(cudaMalloc(&lost, 500)); }",
                            flags=[f"-fsanitize={sanitizer}"])
    if bench.bare(program).returncode != 0:
        pytest.skip("this kernel does not suit the sanitizer")
    runtime = subprocess.run(["g++", "-print-file-name=libasan.so"], capture_output=True, text=True).stdout.strip()
    done = bench.record(program, LD_PRELOAD=f"{runtime} {bench.library}" if first else bench.library, GPULEAK_QUIET=1)
    assert (done.returncode, done.stderr) == (0, "")
    assert leaks(bench) == [("leak", "device-memory", 1, 500, 2)]


def test_the_library_needs_no_cuda_and_exports_only_its_hooks(bench):
    dynamic = subprocess.run(["readelf", "-d", bench.library], capture_output=True, text=True, check=True).stdout
    needed = {name.split(".")[0] for name in re.findall(r"NEEDED.*\[(.*)]", dynamic)}
    needed = {name for name in needed if not name.startswith("ld-")}
    assert needed <= {"libc", "libgcc_s", "libm", "libdl", "libpthread"}
    symbols = subprocess.run(["nm", "-D", "--defined-only", bench.library], capture_output=True, text=True).stdout
    exported = {line.split()[-1] for line in symbols.splitlines()}
    tables = "".join(table.read_text() for table in bench.root.glob("interpose/*/*rows.def"))
    rows = set(re.findall(r'(?m)^(?:ROW|LISTEN|PTSZ|PTDS)\("(\w+)"', tables))
    assert {name for name in exported if re.sub("_pt(sz|ds)$", "", name) not in rows} == {
        "dlsym", "dlvsym", "dlclose", "free", "munmap", "_exit", "_Exit", "quick_exit", "abort", "__assert_fail",
        "execl", "execle", "execlp", "execv", "execve", "execveat", "execvp", "execvpe", "fexecve", "posix_spawn",
        "posix_spawnp", "popen", "system", "wait", "wait3", "wait4", "waitid", "waitpid",
        "clock_nanosleep", "nanosleep", "sleep", "usleep", "getenv",
        "gpuleak_functions_v1", "gpuleak_scope_functions_v1", "gpuleak_work_functions_v1",
        "gpuleak_python_functions_v1", "__asan_default_options"}


def test_the_manuals_table_of_calls_is_current(bench):
    assert bench.bare(bench.root / "scripts/list_calls.py").stdout == (bench.root / "docs/calls.md").read_text()
