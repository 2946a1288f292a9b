// Leaks through two wrappers, from the callers that its arguments name. Its lines are in stored baselines.
#include <cuda_runtime.h>

#include <string>

void* volatile last;

[[gnu::noinline]] void* device_alloc(size_t bytes) {
  void* block = nullptr;
  cudaMalloc(&block, bytes);
  return block;
}

[[gnu::noinline]] void* obtain(size_t bytes) {
  void* piece = nullptr;
  cudaMalloc(&piece, bytes);
  return piece;
}

[[gnu::noinline]] void old_cache() { last = device_alloc(64 << 20); }
[[gnu::noinline]] void old_table() { last = obtain(64 << 20); }
[[gnu::noinline]] void new_cache() { last = device_alloc(32 << 20); }
[[gnu::noinline]] void new_table() { last = obtain(32 << 20); }

int main(int count, char** words) {
  for (int i = 1; i < count; ++i) {
    const std::string word = words[i];
    if (word == "old-cache") old_cache();
    if (word == "old-table") old_table();
    if (word == "new-cache") new_cache();
    if (word == "new-table") new_table();
  }
  last = nullptr;
  return 0;
}
