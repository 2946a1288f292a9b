"""Holds the simulator to what a real driver was seen to do, where no case in tests/cases already does."""

import textwrap

import pytest

PRELUDE = """
#include <dlfcn.h>
#include <thread>
#include <vector>
#include "../sim/extensions.h"
#define IS(wanted, call) if (auto got = (call); got != (wanted)) std::printf("%s is %lld\\n", #call, (long long)got)
void* p;
void* q;
cudaStream_t stream;
CUcontext context;
size_t available() {
  size_t bytes, total;
  MUST(cudaMemGetInfo(&bytes, &total));
  return bytes;
}
cudaGraphExec_t allocating_graph(unsigned flags) {
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  MUST(cudaStreamCreate(&stream));
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  MUST(cudaMallocAsync(&p, MiB, stream));
  MUST(cudaStreamEndCapture(stream, &graph));
  MUST(cudaGraphInstantiateWithFlags(&exec, graph, flags));
  MUST(cudaGraphDestroy(graph));
  return exec;
}
"""

BEHAVIOURS = {
    "a reset keeps the context's handle and changes its id": """
        unsigned long long before, after;
        CUcontext again;
        MUST(cudaFree(nullptr) || cuCtxGetCurrent(&context) || cuCtxGetId(context, &before));
        MUST(cudaDeviceReset() || cudaFree(nullptr) || cuCtxGetCurrent(&again) || cuCtxGetId(again, &after));
        IS(true, again == context && after != before);""",
    "a primary release needs a retain": """
        MUST(cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuDevicePrimaryCtxReset(0));
        IS(0, cuDevicePrimaryCtxRelease(0));
        IS(201, cuDevicePrimaryCtxRelease(0));""",
    "a free needs no context": """
        MUST(cudaMalloc(&p, 256) || cuCtxSetCurrent(nullptr));
        IS(0, cuMemFree((CUdeviceptr)p));""",
    "a free is refused in a callback and after a fault": """
        MUST(cudaMalloc(&p, 256));
        MUST(cudaLaunchHostFunc(nullptr, [](void*) { IS(800, cudaFree(p)); q = p; }, nullptr));
        MUST(cudaDeviceSynchronize() || q != p || cuSimKernelFault());
        IS(719, cudaFree(p));""",
    "a mapping keeps its memory and its addresses": """
        const auto properties = pinned_on_device_0();
        const size_t at_first = available();
        CUmemGenericAllocationHandle handle, again;
        CUdeviceptr range;
        MUST(cuMemCreate(&handle, 2 * MiB, &properties, 0) || cuMemAddressReserve(&range, 2 * MiB, 0, 0, 0));
        MUST(cuMemMap(range, 2 * MiB, 0, handle, 0) || cuMemRelease(handle));
        IS(at_first - 2 * MiB, available());
        IS(1, cuMemAddressFree(range, 2 * MiB));
        IS(1, cuMemFree(range));
        MUST(cuMemRetainAllocationHandle(&again, (void*)(range + 8)) || again != handle || cuMemRelease(again));
        MUST(cuMemUnmap(range, 2 * MiB) || cuMemUnmap(range, 2 * MiB) || cuMemAddressFree(range, 2 * MiB));
        IS(at_first, available());""",
    "graph memory outlives its graph and blocks a relaunch": """
        cudaGraphExec_t exec = allocating_graph(0);
        MUST(cudaGraphLaunch(exec, stream));
        IS(1, cudaGraphLaunch(exec, stream));
        MUST(cudaGraphExecDestroy(exec));
        IS(0, cudaFree(p));
        IS(1, cudaFree(p));""",
    "an auto-free relaunch replaces the allocation": """
        cudaGraphExec_t exec = allocating_graph(cudaGraphInstantiateFlagAutoFreeOnLaunch);
        const size_t at_first = available();
        MUST(cudaGraphLaunch(exec, stream) || cudaGraphLaunch(exec, stream));
        IS(at_first - MiB, available());""",
    "queries leave a capture intact and an allocation spoils it": """
        cudaGraph_t graph;
        cudaStreamCaptureStatus state;
        MUST(cudaStreamCreate(&stream) || cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        MUST(!available() || cuCtxGetCurrent(&context) || cudaStreamIsCapturing(stream, &state));
        IS(cudaStreamCaptureStatusActive, state);
        IS(900, cudaMalloc(&p, 256));
        IS(901, cudaStreamEndCapture(stream, &graph));""",
    "a lookup gives the exported variant for its version": """
        void* driver = dlopen("libcuda.so.1", RTLD_NOW);
        const auto gives = [&](const char* name, int version, int flags, const char* symbol) {
          return cuGetProcAddress_v2(name, &p, version, flags, nullptr) == 0 && p == dlsym(driver, symbol);
        };
        IS(true, gives("cuCtxCreate", 12040, 0, "cuCtxCreate_v3"));
        IS(true, gives("cuMemAllocAsync", 13000, 2, "cuMemAllocAsync_ptsz"));
        IS(true, gives("cuMemAllocAsync", 11000, 0, "nothing"));
        IS(1, cuGetProcAddress_v2("cuInit", &p, 99000, 0, nullptr));""",
    "a hidden creation reuses a dead handle": """
        cudaStream_t hidden;
        MUST(cudaStreamCreate(&stream) || cudaStreamDestroy(stream) || cuSimHiddenStreamCreate(&hidden, 0));
        IS(stream, hidden);""",
    "a pool reserves in steps and gives back when it is synchronised": """
        cudaMemPool_t pool;
        cuuint64_t used;
        const size_t at_first = available();
        MUST(cudaMallocAsync(&p, 256, nullptr) || cudaMallocAsync(&q, 40 * MiB, nullptr));
        MUST(cudaDeviceGetMemPool(&pool, 0) || cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
        IS(40 * MiB + 256, used);
        IS(at_first - 64 * MiB, available());
        MUST(cudaFreeAsync(p, nullptr) || cudaFreeAsync(q, nullptr) || cudaDeviceSynchronize());
        IS(at_first, available());""",
    "threads hold a million distinct allocations": """
        const size_t at_first = available();
        std::vector<void*> held(1 << 20);
        std::vector<std::thread> threads;
        for (size_t first = 0; first < 8; ++first) threads.emplace_back([&, first] {
          for (size_t i = first; i < held.size(); i += 8) {
            MUST(first % 2 ? cudaMalloc(&held[i], 256) : cudaMallocAsync(&held[i], 256, nullptr));
          }
        });
        for (auto& thread : threads) thread.join();
        for (void* block : held) MUST(cudaFree(block));
        MUST(cudaDeviceSynchronize());
        IS(at_first, available());""",
}


def run(bench, body, **variables):
    done = bench.bare(bench.compile(f"{PRELUDE}int main() {{{textwrap.dedent(body)}\n}}"), **variables)
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize("behaviour", BEHAVIOURS)
def test_behaviour(bench, behaviour):
    run(bench, BEHAVIOURS[behaviour])


def test_the_number_and_size_of_gpus_can_be_chosen(bench):
    run(bench, """
        int count;
        MUST(cudaGetDeviceCount(&count) || cudaMalloc(&p, 6 * MiB));
        IS(2, count);
        IS(2, cudaMalloc(&p, 6 * MiB));
        MUST(cudaSetDevice(1));
        IS(0, cudaMalloc(&p, 6 * MiB));""", GPULEAK_SIM_GPUS=2, GPULEAK_SIM_MEMORY=8 << 20, CUDA_VISIBLE_DEVICES=None)
