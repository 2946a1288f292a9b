// Only the second half of a registered range goes back to the system.
#include "case.h"

int main() {
  auto* p = static_cast<char*>(mmap(nullptr, 2 * MiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  MUST(cudaHostRegister(p, 2 * MiB, 0));
  SHOW(munmap(p + MiB, MiB));  // expect: freed-while-registered host-registration
  SHOW(cudaHostUnregister(p));
  SHOW(munmap(p, MiB));
}
