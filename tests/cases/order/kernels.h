// Kernels for the ordering cases. Their names are mangled, since gpuleak reads the types of parameters from them.
#pragma once
#include "../case.h"

#include <array>

struct Batch {
  size_t count;
  void* items[2];
};

// These touch no memory, so a stale argument cannot fault.
constexpr char kIdleKernels[] = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry _Z4fillPc(.param .u64 p) { ret; }
.visible .entry _Z5clearPcS_(.param .u64 begin, .param .u64 end) { ret; }
.visible .entry _Z4copyPKcPc(.param .u64 in, .param .u64 out) { ret; }
.visible .entry _Z6sampley(.param .u64 object) { ret; }
.visible .entry _Z6repeatm(.param .u64 times) { ret; }
.visible .entry _Z5scale5Batch(.param .align 8 .b8 batch[24]) { ret; }
.visible .entry _Z5shift5Batch(.param .align 8 .b8 batch[24]) { ret; }
.visible .entry _Z5clamp5Batch(.param .align 8 .b8 batch[24]) { ret; }
.visible .entry _Z5blend5Batchb(.param .align 8 .b8 batch[24], .param .u8 both) { ret; }
.visible .entry _Z6gather5Batchi(.param .align 8 .b8 batch[24], .param .u32 count) { ret; }
)";

// These write through their pointer: `p`, and the batch's first item.
constexpr char kStoringKernels[] = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry _Z5storePc(.param .u64 p) {
  .reg .u64 address;
  ld.param.u64 address, [p];
  st.global.u8 [address], 1;
  ret;
}
.visible .entry _Z7scatter5Batch(.param .align 8 .b8 batch[24]) {
  .reg .u64 address;
  ld.param.u64 address, [batch+8];
  st.global.u8 [address], 1;
  ret;
}
)";

// Valid until the end of the full expression, if a value is a temporary.
template <class... Values>
std::array<void*, sizeof...(Values)> addresses_of(const Values&... values) {
  return {const_cast<void*>(static_cast<const void*>(&values))...};
}

// A macro, so that the site of a launch is the case's own line.
#define LAUNCH(kernel, stream, ...) \
  MUST(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, addresses_of(__VA_ARGS__).data(), nullptr))

inline CUDA_KERNEL_NODE_PARAMS kernel_node(CUfunction kernel, void** arguments) {
  return {kernel, 1, 1, 1, 1, 1, 1, 0, arguments, nullptr};
}

// Needs a current context. Looking a function up loads it, so no launch has to wait for the device to do that.
struct Kernels {
  CUmodule module = load();
  CUfunction fill = find("_Z4fillPc");           // (char*)
  CUfunction clear = find("_Z5clearPcS_");       // (char* begin, char* end)
  CUfunction copy = find("_Z4copyPKcPc");        // (const char* in, char* out)
  CUfunction sample = find("_Z6sampley");        // (unsigned long long), as a texture or surface object is
  CUfunction repeat = find("_Z6repeatm");        // (size_t)
  CUfunction scale = find("_Z5scale5Batch");     // (Batch)
  CUfunction shift = find("_Z5shift5Batch");     // (Batch)
  CUfunction clamp = find("_Z5clamp5Batch");     // (Batch)
  CUfunction blend = find("_Z5blend5Batchb");    // (Batch, bool both)
  CUfunction gather = find("_Z6gather5Batchi");  // (Batch, int count)

  Kernels() {
    LAUNCH(fill, nullptr, nullptr);
    MUST(cuCtxSynchronize());
  }
  ~Kernels() {
    MUST(cuCtxSynchronize());
    MUST(cuModuleUnload(module));
  }

 private:
  static CUmodule load() {
    CUmodule loaded;
    MUST(cuModuleLoadData(&loaded, kIdleKernels));
    return loaded;
  }
  CUfunction find(const char* name) const {
    CUfunction function;
    MUST(cuModuleGetFunction(&function, module, name));
    return function;
  }
};

// A CUkernel, which is what the runtime launches, loaded into the current context. Its library outlives a reset.
struct LibraryKernel {
  CUlibrary library;
  CUkernel kernel;

  LibraryKernel(const char* code, const char* name) {
    CUfunction loaded;
    MUST(cuLibraryLoadData(&library, code, nullptr, nullptr, 0, nullptr, nullptr, 0));
    MUST(cuLibraryGetKernel(&kernel, library, name));
    MUST(cuKernelGetFunction(&loaded, kernel));
  }
  ~LibraryKernel() { MUST(cuLibraryUnload(library)); }
  operator CUfunction() const { return reinterpret_cast<CUfunction>(kernel); }
};
