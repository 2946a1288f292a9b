// The second free goes through a wrapper, and is its caller's fault.
#include "../case.h"

[[gnu::noinline]] void device_free(void* pointer) { SHOW(cudaFree(pointer)); }

int main() {
  void* field;
  MUST(cudaMalloc(&field, MiB));
  device_free(field);
  device_free(field);  // expect: double-release device-memory
}
