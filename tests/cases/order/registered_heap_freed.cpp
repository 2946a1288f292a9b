// Heap memory is freed in each way while it, or a part of it, is still registered.
#include "../case.h"

#include <cstdint>
#include <vector>

int main() {
  constexpr size_t bytes = 65536;

  void* block = std::malloc(bytes);
  MUST(cudaHostRegister(block, bytes, 0));
  std::free(block);  // expect: freed-while-registered host-registration bytes=65536
  SHOW(cudaHostUnregister(block));

  const size_t page_bytes = getpagesize();
  block = std::malloc(4 * page_bytes);
  void* page = reinterpret_cast<void*>((reinterpret_cast<uintptr_t>(block) / page_bytes + 2) * page_bytes);
  MUST(cudaHostRegister(page, page_bytes, 0));
  std::free(block);  // expect: freed-while-registered host-registration
  SHOW(cudaHostUnregister(page));

  char* array = new char[MiB];  // large enough to have a mapping of its own
  MUST(cudaHostRegister(array, MiB, 0));
  delete[] array;  // expect: freed-while-registered host-registration bytes=1048576
  SHOW(cudaHostUnregister(array));

  std::vector<char> samples(bytes);
  void* storage = samples.data();
  MUST(cudaHostRegister(storage, bytes, 0));
  samples.resize(2 * bytes);  // expect: freed-while-registered host-registration bytes=65536
  SHOW(cudaHostUnregister(storage));
}
