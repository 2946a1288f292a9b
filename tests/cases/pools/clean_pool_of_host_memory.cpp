// Pieces of memory that CUDA does not know are not its resources.
// env: GPULEAK_POOLS=1
#include "pool_case.h"

int main() {
  MUST(cudaFree(nullptr));
  std::vector<char> memory(MiB);
  Pool pool(memory.data());
  pool.take();
}
