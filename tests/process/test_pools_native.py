"""Pools in native code: those that tell of their pieces, those that do not, and the driver's own."""

import pytest
from views_support import MIB, clock, of_kind, peak_of

RMM = """
    namespace rmm::mr {
    struct pool_memory_resource {
      [[gnu::noinline]] pool_memory_resource() { MUST(cudaMalloc(&slab, 256 * MiB)); }
      ~pool_memory_resource() { MUST(cudaFree(slab)); }
      char* slab;
    };
    }
"""
# As much of RMM 25.08 as the adaptor needs.
RMM_HEADERS = {
    "aligned.hpp": "",
    "resource_ref.hpp": """
        #pragma once
        namespace rmm {
        struct cuda_stream_view {};
        struct device_async_resource_ref {
          char* next;
          void* allocate_async(size_t bytes, cuda_stream_view) { return (next += bytes) - bytes; }
          void deallocate_async(void*, size_t, cuda_stream_view) {}
        };
        }""",
    "mr/device/device_memory_resource.hpp": """
        namespace rmm::mr {
        struct device_memory_resource {
          void* allocate(size_t bytes) { return do_allocate(bytes, {}); }
          void deallocate(void* piece, size_t bytes) { do_deallocate(piece, bytes, {}); }
          virtual void* do_allocate(size_t, cuda_stream_view) = 0;
          virtual void do_deallocate(void*, size_t, cuda_stream_view) noexcept = 0;
        };
        }""",
}
CUB = """
    namespace cub {
    struct CachingDeviceAllocator {
      [[gnu::noinline]] void DeviceAllocate() {
        if (block != nullptr) return;
        MUST(cudaMalloc(&block, 4096));
        MUST(cudaEventCreateWithFlags(&ready, cudaEventDisableTiming));
      }
      [[gnu::noinline]] void DeviceFree() { MUST(cudaEventRecord(ready)); }
      void* block;
      cudaEvent_t ready;
    };
    }
    cub::CachingDeviceAllocator cache;
"""
PROFILER = """
    #include <nvtx3/nvToolsExtMem.h>
    int heaps, regions;
    extern "C" int InitializeInjectionNvtx2(void*) { return 1; }
    #ifdef HEARS_MEMORY
    nvtxMemHeapHandle_t add_heap(nvtxDomainHandle_t, const nvtxMemHeapDesc_t*) { return (nvtxMemHeapHandle_t)&heaps; }
    void add_regions(nvtxDomainHandle_t, const nvtxMemRegionsRegisterBatch_t* batch) {
      MUST(batch->heap != (nvtxMemHeapHandle_t)&heaps);
      if (batch->regionHandleElementsOut) *batch->regionHandleElementsOut = (nvtxMemRegionHandle_t)&regions;
      std::puts("region");
    }
    void remove_regions(nvtxDomainHandle_t, const nvtxMemRegionsUnregisterBatch_t* batch) {
      std::puts(batch->refElements->pointer == &regions ? "its own handle" : "another");
    }
    extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t* module) {
      intptr_t* slots = module->segments->functionSlots;
      slots[NVTX3EXT_CBID_nvtxMemHeapRegister] = (intptr_t)add_heap;
      slots[NVTX3EXT_CBID_nvtxMemRegionsRegister] = (intptr_t)add_regions;
      slots[NVTX3EXT_CBID_nvtxMemRegionsUnregister] = (intptr_t)remove_regions;
      return 1;
    }
    #endif
"""


def lines_and_sizes(bench):
    return [(finding["kind"], finding["site"]["line"], finding["bytes"]) for finding in bench.faults()]


@pytest.mark.parametrize("hears", [True, False], ids=["that-hears-memory", "that-does-not"])
def test_a_profiler_keeps_its_place(bench, hears):
    if not any(bench.cuda.glob("**/nvtx3/nvToolsExtMem.h")):
        pytest.skip("this toolkit's NVTX has no memory annotations")
    profiler = bench.compile(PROFILER, "libprofiler.so", runtime=None, shared=True, flags=["-DHEARS_MEMORY"] * hears)
    app = bench.compile("""
        #include "pools/nvtx_case.h"
        int main() {
          Arena arena;
          nvtxMemRegionHandle_t handle = nullptr;
          arena.take(MiB, &handle);
          arena.give(handle, NVTX_MEM_REGION_REF_TYPE_HANDLE);
          arena.take(2 * MiB);
        }""")
    bare = bench.bare(app, NVTX_INJECTION64_PATH=profiler)
    assert bare.stdout == ("region\nits own handle\nregion\n" if hears else "")
    done = bench.record(app, NVTX_INJECTION64_PATH=profiler, GPULEAK_POOLS=1)
    assert (done.returncode, done.stdout) == (0, bare.stdout)
    assert lines_and_sizes(bench) == [("leak", bench.line_of("2 * MiB"), 2 * MIB)]


@pytest.mark.parametrize("pools", [1, 0])
def test_nvtx_is_offered_a_tool_only_on_request(bench, pools):
    app = bench.compile('int main() { return getenv("NVTX_INJECTION64_PATH") != nullptr; }', runtime=None)
    assert bench.record(app, GPULEAK_POOLS=pools).returncode == pools


@pytest.mark.parametrize("level", ["-O0", "-O3"])
@pytest.mark.parametrize("order", [1, 0])
def test_the_site_is_the_caller_of_a_pool_with_any_name(bench, level, order):
    bench.record(bench.compile("""
        #include <gpuleak.h>
        char* slab;
        [[gnu::noinline]] void lend(char* piece) { gpuleak_pool_alloc("mine", piece, MiB); }
        [[gnu::noinline]] void restore(char* piece) { gpuleak_pool_free("mine", piece); }
        int main() {
          MUST(cudaMalloc(&slab, 8 * MiB));
          lend(slab);
          lend(slab + MiB);
          restore(slab);
          MUST(cudaFree(slab));
        }""", flags=[level]), GPULEAK_POOLS=1, GPULEAK_ORDER=order)
    assert lines_and_sizes(bench) == [("leak", bench.line_of("slab + MiB"), MIB)]
    report = bench.report()
    assert peak_of(report, "pool-piece")["bytes"] == 2 * MIB
    assert report["verdict"].endswith("Peak: 8.0 MiB device.")


def test_threads_share_a_pool(bench):
    done = bench.record(bench.compile("""
        #include "pools/pool_case.h"
        #include <mutex>
        #include <thread>
        int main() {
          const Slab slab;
          Pool pool(slab.memory);
          std::mutex mutex;
          const auto work = [&] {
            for (size_t round = 0; round < 2000; ++round) {
              std::unique_lock lock(mutex);
              char* piece = pool.take(256 << round % 3);
              lock.unlock();
              MUST(cudaMemset(piece, 0, 256));
              lock.lock();
              pool.give(piece);
            }
          };
          std::thread others[] = {std::thread(work), std::thread(work), std::thread(work)};
          for (std::thread& other : others) other.join();
        }"""), GPULEAK_POOLS=1)
    assert (done.returncode, bench.faults()) == (0, [])


def test_rmm_behind_its_adaptor(bench):
    for name, text in RMM_HEADERS.items():
        (bench.folder / "include/rmm" / name).parent.mkdir(parents=True, exist_ok=True)
        (bench.folder / "include/rmm" / name).write_text(text)
    bench.record(bench.compile("#include <gpuleak_rmm.h>\n" + RMM + """
        int main() {
          rmm::mr::pool_memory_resource pool;
          gpuleak::rmm_adaptor checked{{pool.slab}};
          checked.deallocate(checked.allocate(MiB), MiB);
          checked.allocate(200 * MiB);
        }""", flags=[f"-I{bench.folder}/include"]), GPULEAK_POOLS=1)
    assert lines_and_sizes(bench) == [("leak", bench.line_of("200 * MiB"), 200 * MIB)]
    assert "not checked" not in bench.report()["verdict"]


@pytest.mark.parametrize("pools", [1, 0])
def test_a_pool_that_says_nothing_is_not_passed_in_silence(bench, pools):
    bench.record(bench.compile(RMM + "int main() { rmm::mr::pool_memory_resource pool; }"), GPULEAK_POOLS=pools)
    verdict = bench.report(status=[0])["verdict"]
    assert "256 MiB in RMM's pool was not checked" in verdict and "gpuleak_rmm.h" in verdict
    assert ("nothing was heard from it" in verdict) == bool(pools)


@pytest.mark.parametrize("pools", [1, 0])
def test_the_option_without_any_pool_is_mentioned(bench, pools):
    bench.record(bench.compile("int main() { MUST(cudaFree(nullptr)); }"), GPULEAK_POOLS=pools)
    assert bench.report()["remarks"] == ["--pools was given, but nothing was heard from any pool"] * pools


@pytest.mark.parametrize("goes_back", [True, False])
def test_a_block_that_went_back_to_cubs_cache(bench, goes_back):
    bench.record(bench.compile(CUB + f"""
        int main() {{
          cache.DeviceAllocate();  // first
          if ({int(goes_back)}) {{
            cache.DeviceFree();
            cache.DeviceAllocate();
          }}
        }}"""))
    assert lines_and_sizes(bench) == ([] if goes_back else [("leak", bench.line_of("// first"), 4096)])
    text = bench.gpuleak("report", bench.reports).stdout
    assert "4.0 KiB in CUB's pool was not checked" in text and "not your code" not in text


@pytest.mark.parametrize("own_pool", [False, True])
@pytest.mark.parametrize("trims", [False, True])
def test_what_the_drivers_pool_keeps_idle_is_explained(bench, own_pool, trims):
    clock(bench)
    bench.record(bench.compile(f"""
        extern "C" void skip_seconds(int);
        int main() {{
          cudaMemPool_t pool;
          uint64_t keep = UINT64_MAX;
          const cudaMemPoolProps props = pool_on_device_0();
          MUST({int(own_pool)} ? cudaMemPoolCreate(&pool, &props) : cudaDeviceGetDefaultMemPool(&pool, 0));
          MUST(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
          for (int step = 0; step < 100; ++step) {{
            void* scratch;
            MUST(cudaMallocFromPoolAsync(&scratch, step == 0 ? 2048 * MiB : MiB, pool, nullptr));
            MUST(cudaFreeAsync(scratch, nullptr));
            MUST(cudaDeviceSynchronize());
            if ({int(trims)}) MUST(cudaMemPoolTrimTo(pool, 0));
            skip_seconds(1);
          }}
          if ({int(own_pool)}) MUST(cudaMemPoolDestroy(pool));
        }}""", flags=["-lclock"]))
    report = bench.report(status=[0])
    [pool] = report["pools"]
    assert (pool["kind"], pool["peak"]["reserved"]) == ("stream-ordered", 2048 * MIB)
    assert [note["help"] for note in of_kind(report, "idle-pool")] == (
        [] if trims else ["cudaMemPoolTrimTo gives the idle part back"])
    [gpu] = report["gpus"]
    assert gpu["driver_peak"] - gpu["tracked_at_driver_peak"] < 1024 * MIB


def test_a_leak_of_pieces_is_not_fixed_by_leaving_the_option_out(bench):
    app = bench.compile("""
        #include "pools/pool_case.h"
        int main() {
          const Slab slab;
          Pool(slab.memory).take(MiB);
        }""")
    for pools in (1, 0):
        bench.record(app, GPULEAK_POOLS=pools, GPULEAK_DIR=f"pools{pools}")
    text = bench.gpuleak("diff", "pools1", "pools0").stdout
    assert text.startswith("not checked: error[leak]") and "use --pools for both" in text and "fixed" not in text
