"""The preload stays out of the dynamic loader's way: its lock, its error text and its bindings."""

import pytest

CALLS = """
#include <dlfcn.h>
#include <thread>
extern "C" int cublasCreate_v2(void**), cublasDestroy_v2(void*);
extern "C" void first_calls() {
  void *memory, *handle, *found;
  CUevent event;
  MUST(cudaMalloc(&memory, 8) || cudaFree(memory));
  MUST(cuEventCreate(&event, 0) || cuEventDestroy(event));
  MUST(cuGetProcAddress("cuMemAllocPitch", &found, 12000, 0, nullptr));
  MUST(cublasCreate_v2(&handle) || cublasDestroy_v2(handle));
}
"""
# The simulated libraries call the loader themselves when they start, as the real ones do.
START = "void* handle; MUST(cudaFree(nullptr) || cublasCreate_v2(&handle) || cublasDestroy_v2(handle));"
FLAGS = ["-rdynamic", "-l:libcublas.so.13"]


def test_a_constructor_may_wait_for_a_thread_that_calls_cuda(bench):
    bench.compile("""#include <thread>
    extern "C" void first_calls();
    const bool ran = (std::thread(first_calls).join(), true);""", "libplugin.so", runtime=None, shared=True)
    program = bench.compile(CALLS + f"""int main() {{
      {START}
      alarm(60);
      MUST(dlopen("libplugin.so", RTLD_NOW) == nullptr);
    }}""", flags=FLAGS)
    assert (bench.bare(program).returncode, bench.record(program).returncode, bench.faults()) == (0, 0, [])


def test_a_loader_error_outlasts_a_cuda_call(bench):
    program = bench.compile(CALLS + f"""int main() {{
      {START}
      MUST(dlopen("libm.so.6", RTLD_NOW) == nullptr || dlopen("libabsent.so", RTLD_NOW) != nullptr);
      first_calls();
      std::puts(dlerror());
    }}""", flags=FLAGS)
    assert "libabsent.so" in bench.bare(program).stdout
    assert bench.record(program).stdout == bench.bare(program).stdout


WRANGLER = r"""
#include <dlfcn.h>
#include <stdio.h>
int (*cuInit)(unsigned), (*cuDevicePrimaryCtxRetain)(void**, int), (*cuCtxSetCurrent)(void*);
int (*cuMemAlloc_v2)(void**, size_t);
struct { const char* name; void* variable; } table[] = {
  {"cuDevicePrimaryCtxRetain", &cuDevicePrimaryCtxRetain}, {"cuCtxSetCurrent", &cuCtxSetCurrent},
  {"cuMemAlloc_v2", &cuMemAlloc_v2}};
int work(void) {
  void *driver, *context, *lost;
  if (cuInit != NULL) return 1;
  driver = dlopen("libcuda.so.1", RTLD_NOW);
  cuInit = dlsym(driver, "cuInit");
  for (int i = 0; i < 3; ++i) *(void**)table[i].variable = dlsym(driver, table[i].name);
  if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context)) return 2;
  return cuMemAlloc_v2(&lost, 300) ? 3 : 0;
}
"""
HOSTS = {
    "linked": ('extern "C" int work(); int main() { return work(); }', ["-lwrangler"]),
    "opened": ("""#include <dlfcn.h>
               int main() { return ((int (*)())dlsym(dlopen("libwrangler.so", RTLD_NOW), "work"))(); }""", []),
}


@pytest.mark.parametrize("host", HOSTS)
def test_a_library_keeps_its_variables_that_bear_the_drivers_names(bench, host):
    (bench.folder / "wrangler.c").write_text(WRANGLER)
    assert bench.bare(*"gcc -g -O1 -shared -fPIC wrangler.c -o libwrangler.so -ldl".split()).returncode == 0
    source, flags = HOSTS[host]
    program = bench.compile(source, runtime=None, flags=flags)
    assert (bench.bare(program).returncode, bench.record(program).returncode) == (0, 0)
    assert [(f["bytes"], f["site"]["function"]) for f in bench.faults()] == [(300, "work")]


@pytest.mark.parametrize("driver", [True, False])
def test_a_weak_reference_is_null_only_without_a_driver(bench, driver):
    (bench.folder / "probe.c").write_text("int cuInit(unsigned) __attribute__((weak));\n"
                                          "int main(void) { return cuInit ? 10 + cuInit(0) : 5; }")
    link = ["-Wl,--no-as-needed", f"-L{bench.sim}", "-lcuda"] if driver else []
    assert bench.bare("gcc", "-fPIE", "-pie", "probe.c", "-o", "probe", *link).returncode == 0
    assert bench.record("./probe").returncode == bench.bare("./probe").returncode == (10 if driver else 5)


def test_python_can_be_unloaded(bench):
    bench.compile("""
    extern "C" const char* Py_GetVersion() { return "3.99.0"; }
    extern "C" int run(void (*call)()) { call(); return 1; }""", "libpython3.99.so", runtime=None, shared=True)
    program = bench.compile(CALLS + """int main() {
      void* python = dlopen("libpython3.99.so", RTLD_NOW);
      ((int (*)(void (*)()))dlsym(python, "run"))(first_calls);
      MUST(dlclose(python));
      first_calls();
    }""", flags=FLAGS)
    assert bench.record(program).returncode == 0
    assert "3.99.0" in bench.gpuleak("report", bench.reports).stdout
