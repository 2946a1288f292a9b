// Memory, semaphores and objects of graphics APIs. There is no such API here, so any descriptor or object will do.
// The buffers of imported memory are freed with cuMemFree, even after the import is destroyed.
#include <unistd.h>

#include "tests/sim/driver/context.h"
#include "tests/sim/driver/export.h"
#include "tests/sim/driver/handle_table.h"
#include "tests/sim/driver/heap.h"
#include "tests/sim/driver/stream.h"

struct CUextMemory_st {
  CUcontext context = nullptr;
  unsigned long long bytes = 0;
};

struct CUextSemaphore_st {
  CUcontext context = nullptr;
};

struct CUgraphicsResource_st {
  CUcontext context = nullptr;
};

namespace sim {
namespace {

constinit HandleTable<CUextMemory_st> external_memories;
constinit HandleTable<CUextSemaphore_st> external_semaphores;
constinit HandleTable<CUgraphicsResource_st> graphics_resources;

CUresult import_memory(CUexternalMemory* out, const CUDA_EXTERNAL_MEMORY_HANDLE_DESC* source) {
  CUcontext context = nullptr;
  SIM_TRY(usable_context(&context));
  if (!out || !source || source->size == 0) return CUDA_ERROR_INVALID_VALUE;
  if (source->type == CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD) close(source->handle.fd);
  return store(out, external_memories.create({context, source->size}));
}

CUresult map_buffer(CUdeviceptr* out, CUexternalMemory memory, const CUDA_EXTERNAL_MEMORY_BUFFER_DESC* range) {
  if (!external_memories.is_live(memory)) return CUDA_ERROR_INVALID_HANDLE;
  if (!out || !range || range->offset + range->size > memory->bytes) return CUDA_ERROR_INVALID_VALUE;
  Place place;
  SIM_TRY(heap_allocate(MemoryKind::external, range->size, memory->context->device, memory->context, &place));
  return store(out, place.base);
}

CUresult import_semaphore(CUexternalSemaphore* out, const CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC* source) {
  CUcontext context = nullptr;
  SIM_TRY(usable_context(&context));
  if (!out || !source) return CUDA_ERROR_INVALID_VALUE;
  if (source->type == CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD) close(source->handle.fd);
  return store(out, external_semaphores.create({context}));
}

// Nothing outside could signal one, so a wait is over at once.
template <CUgraphNodeType Type>
CUresult use_semaphores(const CUexternalSemaphore* semaphores, const void* parameters, unsigned count,
                        CUstream handle) {
  CUstream stream = nullptr;
  SIM_TRY(resolve_stream(handle, &stream));
  if (count != 0 && (!semaphores || !parameters)) return CUDA_ERROR_INVALID_VALUE;
  return submit(stream, Type, std::monostate{});
}

CUresult register_graphics(CUgraphicsResource* out) {
  CUcontext context = nullptr;
  SIM_TRY(usable_context(&context));
  return out ? store(out, graphics_resources.create({context})) : CUDA_ERROR_INVALID_VALUE;
}

template <class Object, HandleTable<Object>& Table>
CUresult destroy_in(Object* handle) {
  if (!handle) return CUDA_ERROR_INVALID_VALUE;
  if (!Table.is_live(handle)) crash_on_dead_handle();
  Table.destroy(handle);
  return CUDA_SUCCESS;
}

constexpr auto destroy_external_memory = destroy_in<CUextMemory_st, external_memories>;
constexpr auto destroy_semaphore = destroy_in<CUextSemaphore_st, external_semaphores>;
constexpr auto unregister_graphics = destroy_in<CUgraphicsResource_st, graphics_resources>;

}  // namespace

void sweep_interop(CUcontext context) {
  external_memories.destroy_all_in(context);
  external_semaphores.destroy_all_in(context);
  graphics_resources.destroy_all_in(context);
}

SIM_EXPORT(cuImportExternalMemory, 10000, action, import_memory);
SIM_EXPORT(cuExternalMemoryGetMappedBuffer, 10000, action, map_buffer);
SIM_EXPORT(cuDestroyExternalMemory, 10000, action, destroy_external_memory);
SIM_EXPORT(cuImportExternalSemaphore, 10000, action, import_semaphore);
SIM_EXPORT(cuDestroyExternalSemaphore, 10000, action, destroy_semaphore);
SIM_EXPORT_PTSZ(cuSignalExternalSemaphoresAsync, 10000, action, use_semaphores<CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL>);
SIM_EXPORT_PTSZ(cuWaitExternalSemaphoresAsync, 10000, action, use_semaphores<CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT>);
SIM_EXPORT(cuGraphicsGLRegisterBuffer, 3000, action, register_graphics);
SIM_EXPORT(cuGraphicsGLRegisterImage, 3000, action, register_graphics);
SIM_EXPORT(cuGraphicsEGLRegisterImage, 7000, action, register_graphics);
SIM_EXPORT(cuGraphicsVDPAURegisterVideoSurface, 3010, action, register_graphics);
SIM_EXPORT(cuGraphicsVDPAURegisterOutputSurface, 3010, action, register_graphics);
SIM_EXPORT(cuGraphicsUnregisterResource, 3000, action, unregister_graphics);

}  // namespace sim
