// Memory imported from a graphics API. Its buffers are freed with cuMemFree, even after the import is destroyed.
#include "tests/sim/driver/context.h"
#include "tests/sim/driver/export.h"
#include "tests/sim/driver/handle_table.h"
#include "tests/sim/driver/heap.h"

struct CUextMemory_st {
  CUcontext context = nullptr;
  unsigned long long bytes = 0;
};

namespace sim {
namespace {

constinit HandleTable<CUextMemory_st> external_memories;

CUresult import_memory(CUexternalMemory* out, const CUDA_EXTERNAL_MEMORY_HANDLE_DESC* source) {
  CUcontext context = nullptr;
  SIM_TRY(usable_context(&context));
  if (!out || !source || source->size == 0) return CUDA_ERROR_INVALID_VALUE;
  return store(out, external_memories.create({context, source->size}));
}

CUresult map_buffer(CUdeviceptr* out, CUexternalMemory memory, const CUDA_EXTERNAL_MEMORY_BUFFER_DESC* range) {
  if (!external_memories.is_live(memory)) return CUDA_ERROR_INVALID_HANDLE;
  if (!out || !range || range->offset + range->size > memory->bytes) return CUDA_ERROR_INVALID_VALUE;
  Place place;
  SIM_TRY(heap_allocate(MemoryKind::external, range->size, memory->context->device, memory->context, &place));
  return store(out, place.base);
}

CUresult destroy_external_memory(CUexternalMemory memory) {
  if (!external_memories.is_live(memory)) return CUDA_ERROR_INVALID_HANDLE;
  external_memories.destroy(memory);
  return CUDA_SUCCESS;
}

}  // namespace

void sweep_external_memory(CUcontext context) { external_memories.destroy_all_in(context); }

SIM_EXPORT(cuImportExternalMemory, 10000, action, import_memory);
SIM_EXPORT(cuExternalMemoryGetMappedBuffer, 10000, action, map_buffer);
SIM_EXPORT(cuDestroyExternalMemory, 10000, action, destroy_external_memory);

}  // namespace sim
