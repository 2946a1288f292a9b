// Stands in for cupy.cuda.memory: a pool whose pieces are objects, made in the order and with the fields of CuPy's.
// It declares the few parts of Python's stable ABI that it needs, so that one build serves every interpreter.
#include <cuda_runtime.h>

#include <array>
#include <cstdint>
#include <vector>

#ifndef MORE_FIELDS
#define MORE_FIELDS 0
#endif

namespace {

struct Head {
  intptr_t references;
  void* type;
};
struct Memory {
  Head head;
  char* address;
  size_t bytes;
  int device;
};
struct Pointer {
  Head head;
  Memory* memory;
};
struct Slot {
  int number;
  void* function;
};
struct TypeSpec {
  const char* name;
  int basic_size;
  int item_size;
  unsigned flags;
  Slot* slots;
};
struct Method {
  const char* name;
  void* (*function)(void*, void*);
  int flags;
  const char* doc;
};
struct ModuleSpec {
  Head head;
  std::array<void*, 3> base;
  const char* name;
  const char* doc;
  intptr_t size;
  Method* methods;
  std::array<void*, 4> rest;
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void* PyType_FromSpec(TypeSpec*);
void* PyType_GetSlot(void*, int);
void* PyModule_Create2(ModuleSpec*, int);
int PyModule_AddObject(void*, const char*, void*);
void PyObject_Free(void*);
void Py_DecRef(void*);
}
// NOLINTEND(readability-identifier-naming)

namespace {

constexpr size_t kArrayBytes = 4 << 20;
constexpr int kAllocSlot = 47;
constexpr int kDeallocSlot = 52;

std::vector<char*> spare;
void* memory_type = nullptr;
void* pointer_type = nullptr;

template <class Object>
Object* make(void* type) {
  return static_cast<Object*>(reinterpret_cast<void* (*)(void*, intptr_t)>(PyType_GetSlot(type, kAllocSlot))(type, 0));
}

void end_memory(Memory* memory) {
  spare.push_back(memory->address);
  PyObject_Free(memory);
}

void end_pointer(Pointer* pointer) {
  Py_DecRef(pointer->memory);
  PyObject_Free(pointer);
}

void* allocate(void* /*module*/, void* /*nothing*/) {
  if (spare.empty()) cudaMalloc(&spare.emplace_back(), kArrayBytes);
  auto* memory = make<Memory>(memory_type);
  memory->address = spare.back();
  memory->bytes = kArrayBytes;
  spare.pop_back();
  auto* pointer = make<Pointer>(pointer_type);
  pointer->memory = memory;
  return pointer;
}

void* add_type(void* module, const char* name, int size, void* end) {
  std::array<Slot, 2> slots{{{end != nullptr ? kDeallocSlot : 0, end}, {}}};
  TypeSpec spec{"cupy.cuda.memory.Type", size, 0, 0, slots.data()};
  void* type = PyType_FromSpec(&spec);
  PyModule_AddObject(module, name, type);
  return type;
}

}  // namespace

extern "C" void* PyInit_memory() {  // NOLINT(readability-identifier-naming)
  constexpr int kNoArguments = 4;
  constexpr int kStableAbi = 3;
  static std::array<Method, 2> methods{{{"alloc", allocate, kNoArguments, nullptr}, {}}};
  static ModuleSpec spec{{1, nullptr}, {}, "memory", nullptr, -1, methods.data(), {}};
  void* module = PyModule_Create2(&spec, kStableAbi);
  add_type(module, "BaseMemory", sizeof(Memory) + MORE_FIELDS, nullptr);
  memory_type = add_type(module, "PooledMemory", sizeof(Memory), reinterpret_cast<void*>(end_memory));
  pointer_type = add_type(module, "MemoryPointer", sizeof(Pointer), reinterpret_cast<void*>(end_pointer));
  return module;
}

// CuPy goes on to import dozens of others.
extern "C" void* PyInit_core() {  // NOLINT(readability-identifier-naming)
  static ModuleSpec spec{{1, nullptr}, {}, "core", nullptr, -1, nullptr, {}};
  return PyModule_Create2(&spec, 3);
}
