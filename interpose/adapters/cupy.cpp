#include "interpose/adapters/cupy.h"

#include <dlfcn.h>

#include "interpose/adapters/pieces.h"
#include "interpose/loader/lookup.h"

namespace gpuleak::adapters {
namespace {

constexpr uint64_t kCupyPool = 2;

// cupy.cuda.memory.BaseMemory.
struct CupyMemory {
  std::array<void*, 2> head;
  uint64_t address;
  uint64_t bytes;
  int32_t device;
};

using NewObject = void*(void* type, ptrdiff_t items);
using EndObject = void(void* object);

// The start of a PyTypeObject.
struct PythonType {
  std::array<void*, 4> head;
  size_t basic_size;
  size_t item_size;
  EndObject* dealloc;
  std::array<void*, 31> other_slots;
  NewObject* alloc;
};

constinit struct {
  NewObject* new_memory = nullptr;
  NewObject* new_pointer = nullptr;
  EndObject* end_memory = nullptr;
} cupys;
constinit recorder::CallName cupy_call{"the array allocator"};

// The pool makes a PooledMemory, fills it in, and then makes the MemoryPointer that it returns.
[[gnu::tls_model("initial-exec")]] constinit thread_local const CupyMemory* newest_memory = nullptr;

void* hear_new_memory(void* type, ptrdiff_t items) {
  void* memory = cupys.new_memory(type, items);
  newest_memory = static_cast<const CupyMemory*>(memory);
  return memory;
}

void* hear_new_pointer(void* type, ptrdiff_t items) {
  const CupyMemory* memory = std::exchange(newest_memory, nullptr);
  if (memory != nullptr && !recorder::this_thread.busy) {
    recorder::Call call(cupy_call);
    call.record([&] { hand_out(call, {kCupyPool, memory->address, memory->bytes, Resource::pool_piece, true}); });
  }
  return cupys.new_pointer(type, items);
}

void hear_end_of_memory(void* object) {
  const auto* memory = static_cast<const CupyMemory*>(object);
  if (newest_memory == memory) newest_memory = nullptr;
  if (memory->address != 0 && !recorder::this_thread.busy) {
    recorder::Call call(cupy_call);
    call.record([&] { take_back_from_framework(call, Resource::pool_piece, memory->address); });
  }
  cupys.end_memory(object);
}

template <class Function>
Function* python_function(const char* name) {
  return reinterpret_cast<Function*>(loader::quiet_dlsym(RTLD_DEFAULT, name));
}

// These borrow their references, and leave any exception as it was.
struct PythonApi {
  int (*holds_gil)() = python_function<int()>("PyGILState_Check");
  void* (*modules)() = python_function<void*()>("PyImport_GetModuleDict");
  void* (*item)(void*, const char*) = python_function<void*(void*, const char*)>("PyDict_GetItemString");
  void* (*names_in)(void*) = python_function<void*(void*)>("PyModule_GetDict");
  int (*is_subtype)(void*, void*) = python_function<int(void*, void*)>("PyType_IsSubtype");
  void* module_type = loader::quiet_dlsym(RTLD_DEFAULT, "PyModule_Type");
  void* type_type = loader::quiet_dlsym(RTLD_DEFAULT, "PyType_Type");
  NewObject* usual_alloc = python_function<NewObject>("PyType_GenericAlloc");

  // An object's head is larger in a free-threaded build, and that is told from this known type's.
  bool is_usable() const {
    return holds_gil && modules && item && names_in && is_subtype && module_type && type_type && holds_gil() != 0 &&
           static_cast<PythonType*>(module_type)->head[1] == type_type;
  }
  bool is_a(void* object, void* type) const {
    return object != nullptr && is_subtype(static_cast<void**>(object)[1], type) != 0;
  }
  PythonType* type_in(void* module, const char* name) const {
    void* found = item(names_in(module), name);
    return is_a(found, type_type) ? static_cast<PythonType*>(found) : nullptr;
  }
};

}  // namespace

void follow_cupy() {
  if (cupys.end_memory != nullptr) return;
  const PythonApi python;
  if (!python.is_usable()) return;
  void* module = python.item(python.modules(), "cupy.cuda.memory");
  if (!python.is_a(module, python.module_type)) return;
  const PythonType* base = python.type_in(module, "BaseMemory");
  PythonType* memory = python.type_in(module, "PooledMemory");
  PythonType* pointer = python.type_in(module, "MemoryPointer");
  if (base == nullptr || memory == nullptr || pointer == nullptr || base->basic_size != sizeof(CupyMemory)) return;
  if (memory->alloc != python.usual_alloc || pointer->alloc != python.usual_alloc) return;
  cupys = {std::exchange(memory->alloc, hear_new_memory), std::exchange(pointer->alloc, hear_new_pointer),
           std::exchange(memory->dealloc, hear_end_of_memory)};
}

}  // namespace gpuleak::adapters
