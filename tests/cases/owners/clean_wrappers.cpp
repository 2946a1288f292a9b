// Everything passes through wrappers, and is released once.
#include "../case.h"

[[gnu::noinline]] void* device_alloc(size_t bytes) {
  void* p;
  MUST(cudaMalloc(&p, bytes));
  return p;
}

[[gnu::noinline]] void device_free(void* pointer) { SHOW(cudaFree(pointer)); }

int main() {
  void* field = device_alloc(MiB);
  device_free(field);
}
