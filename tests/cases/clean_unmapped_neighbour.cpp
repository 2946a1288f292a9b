// The pages next to a registered range are unmapped, and the range itself once it is unregistered.
#include "case.h"

int main() {
  auto* p = static_cast<char*>(mmap(nullptr, 2 * MiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  MUST(cudaHostRegister(p, MiB, 0));
  SHOW(munmap(p + MiB, MiB));
  SHOW(cudaHostUnregister(p));
  SHOW(munmap(p, MiB));
}
