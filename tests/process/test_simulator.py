"""Holds the simulator to what a real driver was seen to do, where no case in tests/cases already does."""

import textwrap

import pytest

PRELUDE = """
#include <dlfcn.h>
#include <sys/uio.h>
#include <atomic>
#include <future>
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
cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t made;
  MUST(cudaStreamCreateWithFlags(&made, flags));
  return made;
}
cudaEvent_t new_event() {
  cudaEvent_t made;
  MUST(cudaEventCreate(&made));
  return made;
}
int* new_ints(size_t bytes = 4096) {
  int* made;
  MUST(cudaMalloc(&made, bytes));
  return made;
}
// Waits for no other stream.
int value_at(const int* device) {
  static cudaStream_t reader = new_stream();
  int value;
  MUST(cudaMemcpyAsync(&value, device, sizeof value, cudaMemcpyDeviceToHost, reader));
  return value;
}
// Holds up a stream until it is opened. A call that wrongly waits for it hangs the test.
struct Gate {
  std::atomic<bool> is_open{false};
  static Gate& on(cudaStream_t held) {
    static Gate gates[16], *unused = gates;
    Gate* gate = unused++;
    MUST(cudaLaunchHostFunc(held, [](void* it) { while (!((Gate*)it)->is_open) usleep(200); }, gate));
    return *gate;
  }
  void open() { is_open = true; }
};
// Whether a call waits for the stream. A slow machine can hide a failure to wait, but cannot invent one.
template <class Call> bool waits_for(cudaStream_t held, Call call) {
  Gate& gate = Gate::on(held);
  const auto opener = std::async(std::launch::async, [&] { usleep(20000); gate.open(); });
  MUST(call());
  return gate.is_open;
}
CUdeviceptr new_mapping() {
  const auto properties = pinned_on_device_0();
  CUmemGenericAllocationHandle handle;
  CUdeviceptr range;
  MUST(cuMemCreate(&handle, 2 * MiB, &properties, 0) || cuMemAddressReserve(&range, 2 * MiB, 0, 0, 0));
  MUST(cuMemMap(range, 2 * MiB, 0, handle, 0) || cuMemRelease(handle));
  return range;
}
constexpr char kKernels[] = R"(// .entry commented_out()
  .version 7.0
  .target sm_75
  .address_size 64
  .visible .entry _Z5mixedPii(.param .u8 a, .param .u64 .ptr .global .align 16 b, .param .u32 c,
                              .param .align 16 .b8 d[72]) .maxntid 1, 1, 1 { /* st.global */ { ret; } }
  .visible .entry clear(.param .u64 to) { .reg .b64 %a; ld.param.u64 %a, [to]; st.global.u32 [%a], 0; ret; }
  .visible .entry ignore(.param .u64 to) { ret; })";
CUfunction function_named(const char* name) {
  CUmodule module;
  CUfunction function;
  MUST(cudaFree(nullptr) || cuModuleLoadData(&module, kKernels) || cuModuleGetFunction(&function, module, name));
  return function;
}
CUkernel kernel_named(const char* name) {
  CUlibrary library;
  CUkernel kernel;
  MUST(cudaFree(nullptr) || cuLibraryLoadData(&library, kKernels, nullptr, nullptr, 0, nullptr, nullptr, 0));
  MUST(cuLibraryGetKernel(&kernel, library, name));
  return kernel;
}
CUresult launch(const char* name, void* argument, cudaStream_t on = nullptr) {
  void* arguments[] = {&argument};
  return cuLaunchKernel(function_named(name), 1, 1, 1, 1, 1, 1, 0, on, arguments, nullptr);
}
cudaGraph_t new_graph() {
  cudaGraph_t made;
  MUST(cudaGraphCreate(&made, 0));
  return made;
}
cudaMemsetParams fill_of(int* device, unsigned value) { return {device, 0, value, 4, 1, 1}; }
cudaGraphNode_t add_fill(cudaGraph_t graph, int* device, unsigned value) {
  const cudaMemsetParams fill = fill_of(device, value);
  cudaGraphNode_t node;
  MUST(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &fill));
  return node;
}
cudaGraphExec_t exec_of(cudaGraph_t graph) {
  cudaGraphExec_t made;
  MUST(cudaGraphInstantiateWithFlags(&made, graph, 0));
  return made;
}
int after(cudaGraphExec_t exec, const int* device) {
  MUST(cudaGraphLaunch(exec, nullptr) || cudaDeviceSynchronize());
  return value_at(device);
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
    "a held stream holds up no other, and its work outlives it": """
        int* x = new_ints();
        cudaStream_t held = new_stream(), other = new_stream();
        Gate& gate = Gate::on(held);
        MUST(cudaMemsetAsync(x, 1, 1, held));
        Gate::on(other).open();
        MUST(cudaMemsetAsync(x + 1, 2, 1, other) || cudaStreamSynchronize(other));
        IS(600, cudaStreamQuery(held));
        IS(2, value_at(x) + value_at(x + 1));
        MUST(cudaStreamDestroy(held));
        IS(0, cudaStreamQuery(new_stream()));
        gate.open();
        MUST(cudaDeviceSynchronize());
        IS(1, value_at(x));""",
    "an event completes with its stream, and a wait is for the record of that time": """
        cudaStream_t held = new_stream(), waiter = new_stream();
        cudaEvent_t start = new_event(), end = new_event();
        float milliseconds;
        MUST(cudaEventRecord(start, held));
        Gate& gate = Gate::on(held);
        MUST(cudaEventRecord(end, held) || cudaStreamWaitEvent(waiter, end) || cudaEventQuery(start));
        IS(600, cudaEventQuery(end));
        IS(600, cudaEventElapsedTime(&milliseconds, start, end));
        MUST(cudaEventRecord(end, new_stream()) || cudaEventQuery(end));
        IS(600, cudaStreamQuery(waiter));
        MUST(cudaEventRecord(end, waiter));
        gate.open();
        MUST(cudaEventSynchronize(end) || cudaStreamQuery(waiter) || cudaStreamQuery(held));
        IS(0, cudaEventElapsedTime(&milliseconds, start, end));""",
    "the legacy stream and blocking streams wait for each other": """
        cudaStream_t blocking = new_stream(0), apart = new_stream();
        const auto is_held_by = [](cudaStream_t later, cudaStream_t earlier) {
          Gate& gate = Gate::on(earlier);
          MUST(cudaMemsetAsync(new_ints(), 0, 4, later));
          const bool is_held = cudaStreamQuery(later) == cudaErrorNotReady;
          gate.open();
          MUST(cudaDeviceSynchronize());
          return is_held;
        };
        IS(true, is_held_by(nullptr, blocking) && is_held_by(blocking, nullptr));
        IS(true, is_held_by(nullptr, cudaStreamPerThread) && is_held_by(cudaStreamPerThread, nullptr));
        IS(false, is_held_by(nullptr, apart) || is_held_by(apart, nullptr));
        IS(false, is_held_by(blocking, cudaStreamPerThread));""",
    "default streams belong to a context, and one to each thread": """
        CUcontext other;
        Gate::on(cudaStreamPerThread);
        std::thread([] { IS(0, cudaStreamQuery(cudaStreamPerThread)); }).join();
        MUST(cuCtxCreate(&other, nullptr, 0, 0));
        IS(0, cuStreamQuery(CU_STREAM_PER_THREAD) || cuStreamQuery(nullptr) || cuCtxSynchronize());
        MUST(cuCtxDestroy(other));
        IS(600, cuStreamQuery(CU_STREAM_PER_THREAD));""",
    "a context records and waits for all its streams": """
        CUcontext other;
        cudaEvent_t event = new_event();
        Gate& gate = Gate::on(new_stream());
        MUST(cuCtxGetCurrent(&context) || cuCtxRecordEvent(context, event));
        IS(600, cuEventQuery(event));
        MUST(cuCtxCreate(&other, nullptr, 0, 0) || cuCtxWaitEvent(other, event));
        MUST(cudaMemsetAsync(new_ints(), 0, 4, stream = new_stream()));
        IS(600, cuStreamQuery(stream));
        gate.open();
        IS(0, cuStreamSynchronize(stream) || cuEventQuery(event));""",
    "some releases wait for the device": """
        static char registered[4096];
        cudaArray_t array;
        const auto format = cudaCreateChannelDesc<float>();
        stream = new_stream();
        IS(true, waits_for(stream, [] { return cudaFree(new_ints()); }));
        IS(true, waits_for(stream, [] { return cudaMallocManaged(&p, 256) || cudaFree(p); }));
        IS(true, waits_for(stream, [] { return cudaMallocHost(&p, 256) || cudaFreeHost(p); }));
        MUST(cudaHostRegister(registered, sizeof registered, 0) || cudaMallocArray(&array, &format, 16));
        IS(true, waits_for(stream, [] { return cudaHostUnregister(registered); }));
        IS(true, waits_for(stream, [&] { return cudaFreeArray(array); }));""",
    "other releases do not wait": """
        Gate::on(new_stream());
        MUST(cudaFree(nullptr) || cudaFreeAsync(new_ints(), nullptr) || cuMemUnmap(new_mapping(), 2 * MiB));
        MUST(cudaMallocAsync(&p, 256, nullptr) || cudaFree(p) || cudaDestroyTextureObject(1));""",
    "a copy waits if it is blocking and involves the host, or ends in pageable memory": """
        int *x = new_ints(), host = 0;
        stream = new_stream(0);
        Gate::on(new_stream());
        IS(true, waits_for(stream, [&] { return cudaMemcpy(x, &host, 4, cudaMemcpyHostToDevice); }));
        IS(true, waits_for(stream, [&] { return cudaMemcpy(&host, x, 4, cudaMemcpyDefault); }));
        IS(true, waits_for(stream, [&] { return cudaMemcpyAsync(&host, x, 4, cudaMemcpyDeviceToHost, stream); }));
        Gate::on(stream);
        const auto per_thread_copy = (decltype(&cuMemcpy))dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemcpy_ptds");
        MUST(per_thread_copy((CUdeviceptr)&host, (CUdeviceptr)x, 4));
        MUST(cudaMemcpy(x, x + 1, 4, cudaMemcpyDeviceToDevice) || cudaMemset(x, 0, 4));""",
    "a pinned source is read late and a pageable one at once": """
        int *x = new_ints(), *pinned, pageable = 1;
        MUST(cudaMallocHost(&pinned, 4));
        *pinned = 1;
        Gate& gate = Gate::on(stream = new_stream());
        MUST(cudaMemcpyAsync(x, pinned, 4, cudaMemcpyHostToDevice, stream));
        MUST(cudaMemcpyAsync(x + 1, &pageable, 4, cudaMemcpyHostToDevice, stream));
        *pinned = pageable = 2;
        gate.open();
        MUST(cudaStreamSynchronize(stream));
        IS(2, value_at(x));
        IS(1, value_at(x + 1));""",
    "a block freed on a busy stream is reused only there, until the stream gets that far": """
        cudaStream_t other = new_stream();
        MUST(cudaMallocAsync(&p, 256, stream = new_stream()));
        Gate& gate = Gate::on(stream);
        MUST(cudaFreeAsync(p, stream));
        IS(1, cudaFreeAsync(p, stream));
        IS(false, cudaMallocAsync(&q, 256, other) || q == p);
        IS(false, cudaMallocAsync(&q, 256, stream) || q != p);
        MUST(cudaFreeAsync(q, stream));
        gate.open();
        IS(false, cudaStreamSynchronize(stream) || cudaMallocAsync(&q, 256, other) || q != p);""",
    "a stream waits for a value from another stream or the host": """
        int* x = new_ints();
        const auto word = (CUdeviceptr)x;
        std::atomic<uint64_t>* flag;
        cudaStream_t writer = new_stream();
        MUST(cudaMallocHost(&flag, 8));
        MUST(cuStreamWaitValue32(stream = new_stream(), word, 5, CU_STREAM_WAIT_VALUE_GEQ));
        CUstreamBatchMemOpParams steps[2]{};
        steps[0].waitValue = {CU_STREAM_MEM_OP_WAIT_VALUE_64, (CUdeviceptr)flag, {}, CU_STREAM_WAIT_VALUE_EQ};
        steps[0].waitValue.value64 = 1ull << 40;
        steps[1].writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, word, {7}};
        MUST(cuStreamWriteValue32(writer, word, 4, 0) || cuStreamBatchMemOp(writer, 2, steps, 0));
        IS(600, cudaStreamQuery(stream));
        *flag = 1ull << 40;
        MUST(cudaStreamSynchronize(stream));
        IS(7, value_at(x));
        IS(1, cuStreamWaitValue64(stream, word + 4, 0, 0));""",
    "threads share events and streams": """
        int* x = new_ints();
        cudaStream_t shared = new_stream(0);
        cudaEvent_t event = new_event();
        static std::atomic<int> calls;
        std::vector<std::thread> threads;
        for (int i = 0; i < 4; ++i) threads.emplace_back([&, i] {
          for (int round = 0; round < 300; ++round) {
            cudaStream_t own = round % 3 == 0 ? cudaStreamLegacy : round % 3 == 1 ? cudaStreamPerThread : shared;
            void* block;
            MUST(cudaLaunchHostFunc(own, [](void*) { ++calls; }, nullptr) || cudaMallocAsync(&block, 256, own));
            MUST(cudaMemsetAsync(block, 0, 256, own) || cudaFreeAsync(block, own) || cudaMemsetAsync(x + i, 1, 1, own));
            MUST(cudaEventRecord(event, own) || cudaStreamWaitEvent(shared, event) || cudaStreamSynchronize(own));
          }
        });
        for (auto& thread : threads) thread.join();
        IS(1200, calls.load());""",
    "PTX gives each kernel its name and parameters": """
        CUfunction function = function_named("_Z5mixedPii");
        CUkernel kernel = kernel_named("_Z5mixedPii");
        const size_t layout[][2] = {{0, 1}, {8, 8}, {16, 4}, {32, 72}};
        size_t offset, bytes;
        for (size_t i = 0; i < 4; ++i) {
          IS(0, cuFuncGetParamInfo(function, i, &offset, &bytes) || offset != layout[i][0] || bytes != layout[i][1]);
          IS(0, cuKernelGetParamInfo(kernel, i, &offset, &bytes) || offset != layout[i][0] || bytes != layout[i][1]);
        }
        IS(1, cuFuncGetParamInfo(function, 4, &offset, &bytes));
        IS(1, cuKernelGetParamInfo(kernel, 4, &offset, &bytes));
        IS(400, cuFuncGetParamInfo((CUfunction)kernel, 0, &offset, &bytes));
        IS(400, cuKernelGetParamInfo((CUkernel)function, 0, &offset, &bytes));
        const char* name;
        IS(0, cuFuncGetName(&name, function) || std::strcmp(name, "_Z5mixedPii"));
        IS(0, cuKernelGetName(&name, kernel_named("clear")) || std::strcmp(name, "clear"));
        CUmodule module;
        MUST(cuModuleLoadData(&module, kKernels));
        IS(500, cuModuleGetFunction(&function, module, "commented_out"));
        MUST(cuModuleLoadData(&module, "binary") || cuModuleGetFunction(&function, module, "anything"));
        IS(1, cuFuncGetParamInfo(function, 0, &offset, &bytes));""",
    "a kernel faults on an unmapped page, and the next wait says so": """
        int *neighbour = new_ints(256), *small = new_ints(), *large = new_ints(4 * MiB);
        MUST(launch("clear", (char*)large + 4 * MiB) || cudaFree(small) || cudaFree(large));
        IS(0, launch("clear", small) || launch("ignore", large) || cudaDeviceSynchronize());
        size_t bytes = sizeof large;
        void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &large, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, nullptr};
        MUST(cuLaunchKernel((CUfunction)kernel_named("clear"), 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
        MUST(cudaMemsetAsync(neighbour, 0, 4));
        IS(700, cudaStreamSynchronize(nullptr));
        IS(700, cudaFree(neighbour));
        IS(0, cudaDeviceReset() || cudaDeviceSynchronize());""",
    "a kernel meets the pages as they are when it runs": """
        Gate& first = Gate::on(stream = new_stream());
        MUST(cudaMallocAsync(&p, 64 * MiB, stream) || launch("clear", p, stream) || cudaFreeAsync(p, stream));
        MUST(cudaStreamSynchronize(new_stream()));
        first.open();
        IS(0, cudaStreamSynchronize(stream));
        const CUdeviceptr range = new_mapping();
        Gate& second = Gate::on(stream);
        void* arguments[] = {(void*)&range};
        MUST(cudaLaunchKernel((const void*)kernel_named("clear"), {}, {}, arguments, 0, stream));
        MUST(cuMemUnmap(range, 2 * MiB));
        second.open();
        IS(700, cudaStreamSynchronize(stream));""",
    "captured nodes keep their parameters": """
        int *x = new_ints(), source = 1;
        CUkernel kernel = kernel_named("clear");
        cudaGraph_t graph;
        p = x;
        void* arguments[] = {&p};
        MUST(cudaStreamBeginCapture(stream = new_stream(), cudaStreamCaptureModeGlobal));
        MUST(cuLaunchKernel((CUfunction)kernel, 3, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
        MUST(cudaMemsetAsync(x, 9, 8, stream) || cudaMemcpyAsync(x, &source, 4, cudaMemcpyHostToDevice, stream));
        MUST(cudaStreamEndCapture(stream, &graph));
        p = nullptr;
        CUgraphNode nodes[3];
        size_t count = 3;
        CUDA_KERNEL_NODE_PARAMS launched;
        CUDA_MEMSET_NODE_PARAMS fill;
        CUDA_MEMCPY3D copy;
        MUST(cuGraphGetNodes(graph, nodes, &count) || cuGraphKernelNodeGetParams(nodes[0], &launched));
        MUST(cuGraphMemsetNodeGetParams(nodes[1], &fill) || cuGraphMemcpyNodeGetParams(nodes[2], &copy));
        IS(true, launched.kern == kernel && launched.func && launched.gridDimX == 3);
        IS(x, *(int**)launched.kernelParams[0]);
        IS(true, fill.dst == (CUdeviceptr)x && fill.value == 9 && fill.width == 8);
        IS(true, copy.srcHost == &source && copy.dstDevice == (CUdeviceptr)x && copy.WidthInBytes == 4);
        IS(1, cuGraphMemcpyNodeGetParams(nodes[1], &copy));
        cudaGraphExec_t exec = exec_of(graph);
        for (source = 2; source < 4; ++source) IS(source, after(exec, x));""",
    "a graph, its clone and its exec each change alone": """
        int* x = new_ints();
        cudaGraph_t graph = new_graph(), clone;
        cudaGraphNode_t node = add_fill(graph, x, 1), twin;
        cudaGraphExec_t exec = exec_of(graph);
        const cudaMemsetParams two = fill_of(x, 2), three = fill_of(x, 3);
        MUST(cudaGraphClone(&clone, graph) || cudaGraphNodeFindInClone(&twin, node, clone));
        MUST(cudaGraphMemsetNodeSetParams(twin, &two) || cudaGraphExecMemsetNodeSetParams(exec, node, &three));
        IS(1, cudaGraphExecMemsetNodeSetParams(exec, twin, &three));
        IS(1, after(exec_of(graph), x));
        IS(2, after(exec_of(clone), x));
        IS(3, after(exec, x));
        cudaGraphExecUpdateResultInfo outcome;
        MUST(cudaGraphNodeSetEnabled(exec, node, 0) || cudaGraphExecUpdate(exec, clone, &outcome));
        IS(3, after(exec, x));
        MUST(cudaGraphNodeSetEnabled(exec, node, 1) || cudaGraphDestroyNode(node));
        IS(2, after(exec, x));
        IS(910, cudaGraphExecUpdate(exec, graph, &outcome));""",
    "child graphs and copy nodes run and can be changed": """
        int* x = new_ints();
        cudaGraph_t graph = new_graph(), child = new_graph(), other = new_graph();
        cudaGraphNode_t holder, copy;
        add_fill(child, x, 1);
        add_fill(other, x, 2);
        MUST(cudaGraphAddChildGraphNode(&holder, graph, nullptr, 0, child) || cudaGraphDestroy(child));
        MUST(cudaGraphAddMemcpyNode1D(&copy, graph, &holder, 1, x + 1, x, 4, cudaMemcpyDeviceToDevice));
        cudaGraphExec_t exec = exec_of(graph);
        IS(1, after(exec, x + 1));
        MUST(cudaGraphExecChildGraphNodeSetParams(exec, holder, other));
        MUST(cudaGraphExecMemcpyNodeSetParams1D(exec, copy, x + 2, x, 4, cudaMemcpyDeviceToDevice));
        IS(2, after(exec, x + 2));
        cudaGraphNodeParams any{cudaGraphNodeTypeMemcpy};
        MUST(cudaGraphMemcpyNodeGetParams(copy, &any.memcpy.copyParams));
        MUST(cudaGraphExecNodeSetParams(exec, copy, &any));
        IS(2, after(exec, x + 1));""",
    "a kernel node runs with the arguments that it has at each launch": """
        int *argument = new_ints(4 * MiB), *freed = argument;
        void* arguments[] = {&argument};
        const cudaKernelNodeParams kernel{kernel_named("clear"), {}, {}, 0, arguments};
        cudaGraph_t graph = new_graph();
        cudaGraphNode_t node;
        MUST(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
        cudaGraphExec_t exec = exec_of(graph);
        argument = new_ints();
        MUST(cudaGraphExecKernelNodeSetParams(exec, node, &kernel) || cudaFree(freed));
        IS(0, cudaGraphLaunch(exec, nullptr) || cudaDeviceSynchronize());
        MUST(cudaGraphLaunch(exec_of(graph), nullptr));
        IS(700, cudaDeviceSynchronize());""",
    "event nodes wait and record, and the launches of an exec are in order": """
        cudaStream_t held = new_stream(), again = new_stream();
        cudaEvent_t before = new_event(), done = new_event();
        cudaGraph_t graph = new_graph();
        cudaGraphNode_t wait, record;
        MUST(cudaGraphAddEventWaitNode(&wait, graph, nullptr, 0, before));
        MUST(cudaGraphAddEventRecordNode(&record, graph, &wait, 1, done));
        cudaGraphExec_t exec = exec_of(graph);
        Gate& gate = Gate::on(held);
        MUST(cudaEventRecord(before, held) || cudaGraphLaunch(exec, new_stream()));
        IS(600, cudaEventQuery(done));
        MUST(cudaEventRecord(before, again) || cudaGraphLaunch(exec, again));
        IS(600, cudaStreamQuery(again));
        gate.open();
        IS(0, cudaEventSynchronize(done));""",
    "the host can read only pinned and managed memory": """
        const auto is_readable = [](void* address) {
          char byte;
          const iovec to{&byte, 1}, from{address, 1};
          return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1;
        };
        int *small = new_ints(), *large = new_ints(256 * MiB);
        IS(false, is_readable(small) || is_readable(large) || cudaFree(small) || is_readable(small));
        IS(false, cudaMallocAsync(&p, 256, nullptr) || is_readable(p) || is_readable((void*)new_mapping()));
        IS(false, cudaGraphLaunch(allocating_graph(0), nullptr) || is_readable(p));
        MUST(cudaMallocHost(&p, 256) || cudaMallocManaged(&q, 256));
        IS(true, is_readable(p) && is_readable(q));""",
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


def test_an_old_driver_does_not_describe_parameters(bench):
    run(bench, """
        size_t offset, bytes;
        IS(801, cuFuncGetParamInfo(function_named("clear"), 0, &offset, &bytes));
        IS(801, cuKernelGetParamInfo(kernel_named("clear"), 0, &offset, &bytes));
        IS(0, launch("clear", new_ints()));""", GPULEAK_SIM_OLD_DRIVER=1)
