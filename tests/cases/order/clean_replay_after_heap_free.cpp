// Captured copies read and write heap blocks that are freed after the replay.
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
  MUST(cudaGraphLaunch(from_inside, user));
  finish();
  delete[] table;

  void* volatile result = std::malloc(kBlock);
  const cudaGraphExec_t into_start = copying(result, spare, kDown);
  MUST(cudaGraphLaunch(into_start, user));
  finish();
  std::free(result);
}
