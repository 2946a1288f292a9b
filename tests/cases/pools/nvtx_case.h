// A pool that describes its pieces through NVTX's memory annotations.
#pragma once
#include "../case.h"

#include <nvtx3/nvToolsExtMem.h>

class Arena {
 public:
  explicit Arena(uint32_t usage = NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR) {
    MUST(cudaMalloc(&slab_, 32 * MiB));
    const nvtxMemVirtualRangeDesc_t range{32 * MiB, slab_};
    nvtxMemHeapDesc_t description{NVTX_EXT_COMPATID_MEM, sizeof description};
    description.usage = usage;
    description.type = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
    description.typeSpecificDescSize = sizeof range;
    description.typeSpecificDesc = &range;
    heap_ = nvtxMemHeapRegister(domain_, &description);
  }
  ~Arena() {
    nvtxMemHeapUnregister(domain_, heap_);
    MUST(cudaFree(slab_));
  }

  [[gnu::noinline]] char* take(size_t bytes, nvtxMemRegionHandle_t* handle = nullptr) {
    const nvtxMemVirtualRangeDesc_t range{bytes, slab_ + used_};
    const nvtxMemRegionsRegisterBatch_t batch{
        NVTX_EXT_COMPATID_MEM, sizeof batch, NVTX_MEM_TYPE_VIRTUAL_ADDRESS, heap_, 1, sizeof range, &range, handle};
    nvtxMemRegionsRegister(domain_, &batch);
    used_ += bytes;
    return slab_ + used_ - bytes;
  }
  [[gnu::noinline]] void resize(char* piece, size_t bytes) {
    const nvtxMemVirtualRangeDesc_t range{bytes, piece};
    const nvtxMemRegionsResizeBatch_t batch{NVTX_EXT_COMPATID_MEM, sizeof batch, NVTX_MEM_TYPE_VIRTUAL_ADDRESS, 1,
                                            sizeof range,          &range};
    nvtxMemRegionsResize(domain_, &batch);
  }
  [[gnu::noinline]] void give(const void* piece, uint32_t type = NVTX_MEM_REGION_REF_TYPE_POINTER) {
    const nvtxMemRegionRef_t region{piece};
    const nvtxMemRegionsUnregisterBatch_t batch{NVTX_EXT_COMPATID_MEM, sizeof batch, type, 1, sizeof region, &region};
    nvtxMemRegionsUnregister(domain_, &batch);
  }
  void reset() {
    nvtxMemHeapReset(domain_, heap_);
    used_ = 0;
  }

 private:
  char* slab_ = nullptr;
  size_t used_ = 0;
  nvtxDomainHandle_t domain_ = nvtxDomainCreateA("arena");
  nvtxMemHeapHandle_t heap_;
};
