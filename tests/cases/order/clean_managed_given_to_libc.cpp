// Managed memory goes back to the driver that made it.
#include "../case.h"

int main() {
  void* values;
  MUST(cudaMallocManaged(&values, 4096));
  std::memset(values, 0, 4096);
  MUST(cudaFree(values));
}
