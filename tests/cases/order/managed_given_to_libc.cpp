// Managed memory goes to libc's free.
// outcome: undefined
#include "../case.h"

int main() {
  void* values;
  MUST(cudaMallocManaged(&values, 4096));
  std::memset(values, 0, 4096);
  std::free(values);  // expect: mismatched-release managed-memory bytes=4096
}
