// Heap memory is unregistered before it is freed in each way.
#include "../case.h"

#include <cstdint>
#include <vector>

int main() {
  constexpr size_t bytes = 65536;

  void* block = std::malloc(bytes);
  MUST(cudaHostRegister(block, bytes, 0));
  SHOW(cudaHostUnregister(block));
  std::free(block);

  const size_t page_bytes = getpagesize();
  block = std::malloc(4 * page_bytes);
  void* page = reinterpret_cast<void*>((reinterpret_cast<uintptr_t>(block) / page_bytes + 2) * page_bytes);
  MUST(cudaHostRegister(page, page_bytes, 0));
  SHOW(cudaHostUnregister(page));
  std::free(block);

  char* array = new char[MiB];  // large enough to have a mapping of its own
  MUST(cudaHostRegister(array, MiB, 0));
  SHOW(cudaHostUnregister(array));
  delete[] array;

  std::vector<char> samples(bytes);
  void* storage = samples.data();
  MUST(cudaHostRegister(storage, bytes, 0));
  SHOW(cudaHostUnregister(storage));
  samples.resize(2 * bytes);
}
