// Captured copies read and write heap blocks that are freed before the replay.
#include "../case.h"

#include "order_case.h"

constexpr size_t kBlock = 1000;

int main() {
  const Fixture fixture;
  const auto copying = [](void* to, void* from, cudaMemcpyKind kind) {
    return instantiated(captured([&] { MUST(cudaMemcpyAsync(to, from, 64, kind, user)); }));
  };

  char* table = new char[kBlock]();
  const cudaGraphExec_t from_inside = copying(spare, table + 512, kUp);
  delete[] table;
  MUST(cudaGraphLaunch(from_inside, user));  // expect: use-after-release host-memory
  finish();

  void* volatile result = std::malloc(kBlock);
  const cudaGraphExec_t into_start = copying(result, spare, kDown);
  std::free(result);
  void* volatile next = std::malloc(kBlock);  // takes the stale write, which would otherwise damage the heap
  if (next != result) start_again();
  MUST(cudaGraphLaunch(into_start, user));  // expect: use-after-release host-memory
  finish();
  std::free(next);
}
