"""What the checks of order say in a report, and how their hook of free gets on with other heaps."""

import shutil
import signal

import pytest

HEADERS = '#include "order/kernels.h"\n#include "order/order_case.h"\n'
IN_FLIGHT = """char* p = pool_block();
hold(user);
LAUNCH(kernels.fill, user, p);
MUST(cudaFreeAsync(p, owner));
finish();"""


def program(bench, body, flags=()):
    return bench.compile(f"{HEADERS}int main() {{\nconst Fixture fixture;\nconst Kernels kernels;\n{body}\n}}",
                         flags=flags)


def line_in_fixture(bench, text):
    lines = (bench.root / "tests/cases/order/order_case.h").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def test_the_report_names_the_allocation_the_use_the_release_and_the_wait(bench):
    done = bench.gpuleak("run", "--dir", bench.reports, "--", program(bench, IN_FLIGHT))
    assert done.returncode == 23
    user, owner = (f"the stream created at order_case.h:{line_in_fixture(bench, f'(&{name},')}"
                   for name in ("user", "owner"))
    assert f"it was given to kernel fill(char*), as argument 1, in {user}" in done.stderr
    assert f"it was freed in {owner}, which had not waited for that one" in done.stderr
    assert f"call cudaEventRecord in {user} and cudaStreamWaitEvent in the freeing stream" in done.stderr
    [fault] = bench.faults()
    assert fault["calls"]["acquired"]["name"] == "cudaMallocAsync"
    assert fault["site"]["line"] == bench.line_of("FreeAsync")


def test_a_free_inside_a_library_is_a_warning_whose_advice_names_the_stream(bench):
    library = bench.compile("void drop(void* p, cudaStream_t in) { MUST(cudaFreeAsync(p, in)); }", "libc10_cuda.so",
                            "shared", shared=True)
    body = "void drop(void*, cudaStream_t);\ndrop(pending_on(user), owner);\nfinish();"
    bench.record(program(bench, body, [library]))
    [fault] = bench.faults()
    assert (fault["kind"], fault["severity"], fault["owner"]) == ("freed-in-flight", "warning", "PyTorch")
    assert fault["help"].startswith("keep it until the stream created at order_case.h:")


def test_the_switch_turns_the_checks_off_and_the_report_says_so(bench):
    done = bench.gpuleak("run", "--no-order", "--", program(bench, IN_FLIGHT))
    assert done.returncode == 0
    assert "the order of the GPU's work was not checked" in done.stderr


@pytest.mark.parametrize("old", [False, True])
def test_an_old_driver_leaves_kernels_unchecked_and_the_report_says_so(bench, old):
    body = f"{IN_FLIGHT}\nMUST(cudaFreeAsync(pending_on(user), owner));\nfinish();"
    bench.record(program(bench, body), GPULEAK_SIM_OLD_DRIVER=1 if old else None)
    assert len(bench.faults()) == (1 if old else 2)
    assert any("CUDA 12.4" in remark for remark in bench.report()["remarks"]) == old


def test_the_ledger_of_a_killed_process_has_the_use(bench):
    bench.record(program(bench, f"{IN_FLIGHT}\nraise(SIGKILL);"))
    [fault] = bench.faults()
    assert "kernel fill(char*)" in fault["notes"][0]


@pytest.mark.parametrize("ending, kinds", [
    ("raise(SIGKILL);", []),
    ("void* p; if (cudaMalloc(&p, 8)) abort();", ["unfinished-capture"]),
    ("_exit(0);", ["unfinished-capture"]),
])
def test_a_process_that_dies_during_a_capture_is_blamed_only_if_a_call_failed(bench, ending, kinds):
    bench.record(bench.compile(f"""int main() {{
        cudaStream_t stream;
        MUST(cudaStreamCreate(&stream) || cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        {ending} }}"""))
    assert [fault["kind"] for fault in bench.faults()] == kinds


def test_a_fault_of_the_gpu_that_no_finding_explains_is_a_remark(bench):
    bench.record(bench.compile(HEADERS + """#include "../sim/extensions.h"
        int main() {
        MUST(cudaFree(nullptr));
        const Kernels kernels;
        LAUNCH(kernels.fill, nullptr, static_cast<char*>(nullptr));
        MUST(cuSimKernelFault());
        SHOW(cudaDeviceSynchronize());
        _exit(0); }"""))
    remark = "the GPU reported cudaErrorLaunchFailure; the latest launches were kernel fill(char*)"
    assert remark in bench.report()["remarks"]


def test_a_freed_address_that_has_become_host_memory_is_no_fault(bench):
    done = bench.record(program(bench, """char* p = device_block(64 * MiB);
        MUST(cudaFree(p));
        MUST(mmap(p, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != p);
        LAUNCH(kernels.fill, user, p);"""))
    assert done.returncode == 0, done.stdout
    assert bench.faults() == []


@pytest.mark.parametrize("base, severities", [("range", ["note"]), ("range + kPart", ["error"])])
def test_a_reserved_range_is_named_by_its_base_even_if_that_part_is_unmapped(bench, base, severities):
    bench.record(program(bench, f"""constexpr size_t kPart = 2 * MiB;
        const Range parts[2];
        CUdeviceptr range;
        MUST(cuMemAddressReserve(&range, 2 * kPart, 0, 0, 0));
        for (int i : {{0, 1}}) MUST(cuMemMap(range + i * kPart, kPart, 0, parts[i].memory, 0));
        MUST(cuMemUnmap({base}, kPart));
        LAUNCH(kernels.fill, user, {base});
        finish();
        MUST(cuMemUnmap(range, 2 * kPart) || cuMemAddressFree(range, 2 * kPart));
        for (const Range& part : parts) MUST(cuMemUnmap(part.start, kPart));"""))
    uses = [finding for finding in bench.report()["findings"] if finding["kind"] == "use-after-release"]
    assert [use["severity"] for use in uses] == severities


def test_memory_that_died_with_a_reset_and_is_given_to_a_kernel_is_no_leak_too(bench):
    bench.record(bench.compile(HEADERS + """int main() {
        char* p = device_block();
        MUST(cudaDeviceReset() || cudaFree(nullptr));
        const Kernels kernels;
        LAUNCH(kernels.fill, nullptr, p); }"""))
    assert [fault["kind"] for fault in bench.faults()] == ["use-after-context-destroyed"]


CHURN = """void* pinned;
MUST(cudaMallocHost(&pinned, 64));
void* registered = std::malloc(1000);
MUST(cudaHostRegister(registered, 1000, 0));
for (size_t size = 1; size < 4 * MiB; size += size / 8 + 1) {
  char* volatile block = new char[size];
  delete[] block;
}
MUST(cudaFreeHost(pinned));
FIRST;
SECOND;"""
HEAPS = {
    "glibc": ([], "{}"),
    "glibc, checking": ([], "libc_malloc_debug.so.0 {}"),
    "jemalloc first": ([], "libjemalloc.so.2 {}"),
    "jemalloc second": ([], "{} libjemalloc.so.2"),
    "tcmalloc second": ([], "{} libtcmalloc_minimal.so.4"),
    "AddressSanitizer": (["-fsanitize=address"], "{}"),
    "static AddressSanitizer": (["-fsanitize=address", "-static-libasan"], "{}"),
}
SEES_FREE = ("glibc", "jemalloc second", "tcmalloc second", "AddressSanitizer")


@pytest.mark.parametrize("heap", HEAPS)
@pytest.mark.parametrize("too_early", [False, True])
def test_other_heaps_work_and_a_free_is_seen_where_it_passes_the_preload(bench, heap, too_early):
    flags, preloads = HEAPS[heap]
    steps = ["MUST(cudaHostUnregister(registered))", "std::free(registered)"][::-1 if too_early else 1]
    app = program(bench, CHURN.replace("FIRST", steps[0]).replace("SECOND", steps[1]), flags)
    done = bench.record(app, LD_PRELOAD=preloads.format(bench.library), ASAN_OPTIONS="detect_leaks=0", MALLOC_CHECK_=3)
    if "cannot be preloaded" in done.stderr:
        pytest.skip(f"there is no library for {heap}")
    assert done.returncode == 0, done.stderr
    assert [fault["kind"] for fault in bench.faults()] == ["freed-while-registered"] * (too_early and heap in SEES_FREE)


@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")
def test_valgrind_hears_of_no_look_at_unset_bytes(bench):
    app = program(bench, """Batch batch;
        batch.count = 1, batch.items[0] = spare;
        LAUNCH(kernels.scale, user, batch);
        void* unset = std::malloc(kBytes);
        MUST(cudaHostRegister(unset, kBytes, 0) || cudaMemcpyAsync(spare, unset, kBytes, kUp, user));
        MUST(cudaStreamSynchronize(user) || cudaHostUnregister(unset));
        std::free(unset);""")
    done = bench.record("valgrind", "-q", "--error-exitcode=9", app)
    assert (done.returncode, done.stderr, bench.faults()) == (0, "", [])


def test_address_sanitizer_still_names_the_line_of_a_double_free(bench):
    app = program(bench, "void* volatile p = std::malloc(8);\nstd::free(p);\nstd::free(p);  // again",
                  ["-fsanitize=address"])
    done = bench.record(app)
    assert "attempting double-free" in done.stderr
    assert f"app.cpp:{bench.line_of('// again')}" in done.stderr


def test_a_heap_that_is_made_of_managed_memory_is_not_accused(bench):
    heap = bench.compile("""#include <atomic>
        extern "C" void __libc_free(void*);
        std::atomic<void*> managed;
        void* allocate_managed() { void* p; MUST(cudaMallocManaged(&p, 64)); return managed = p; }
        extern "C" void free(void* p) noexcept {
          if (p == nullptr || p != managed) return __libc_free(p);
          MUST(cudaFree(managed.exchange(nullptr))); }""", "libheap.so", "shared", shared=True)
    app = bench.compile("void* allocate_managed();\nint main() { std::free(allocate_managed()); }", flags=[heap])
    assert bench.record(app).returncode == 0
    assert bench.faults() == []


def test_pinned_memory_given_to_free_ends_the_program_as_it_does_bare(bench):
    app = bench.compile("int main() { char* p; MUST(cudaMallocHost(&p, 64) || cudaMallocHost(&p, 64)); free(p); }")
    assert bench.record(app).returncode == bench.bare(app).returncode in (-signal.SIGABRT, -signal.SIGSEGV)
    [fault] = bench.faults()
    assert (fault["kind"], fault["help"]) == ("mismatched-release", "release it with cudaFreeHost")


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_the_site_of_a_launch_is_its_own_line_not_the_kernels(bench, optimisation):
    nvcc = bench.cuda / "bin/nvcc"
    if not nvcc.exists():
        pytest.skip("there is no nvcc")
    launches = ["plain<<<1, 1, 0, stream>>>(1)", "grid::typed<<<1, 1, 0, stream>>>(1.0)", "in_c<<<1, 1, 0, stream>>>()"]
    (bench.folder / "app.cpp").write_text("""__global__ void plain(int) {}
        namespace grid { template <class T> static __global__ void typed(T) {} }
        extern "C" __global__ void in_c() {}
        int main(int, char** which) {
        cudaStream_t stream;
        cudaStreamCreate(&stream), cudaStreamDestroy(stream);
        """ + "".join(f"if (*which[1] == '{n}') {launch};\n" for n, launch in enumerate(launches)) + "}")
    built = bench.bare(nvcc, "-x", "cu", "-g", optimisation, "app.cpp", "-o", "app", "-cudart", "shared",
                       f"-L{bench.sim}", "-cudadevrt", "none")
    assert built.returncode == 0, built.stderr
    for number in range(len(launches)):
        bench.record("./app", number)
    assert sorted(fault["site"]["line"] for fault in bench.faults()) == [bench.line_of(text) for text in launches]


def test_a_graph_is_stale_once_its_source_is_unregistered_and_freed(bench):
    bench.record(program(bench, """void* source = std::malloc(kBytes);
        MUST(cudaHostRegister(source, kBytes, 0));
        cudaGraphExec_t exec = instantiated(captured([&] { MUST(cudaMemcpyAsync(spare, source, kBytes, kUp, user)); }));
        MUST(cudaHostUnregister(source));
        std::free(source);
        cudaGraphLaunch(exec, user);"""))
    assert [(fault["kind"], fault["resource"]) for fault in bench.faults()] == [("use-after-release", "host-memory")]
