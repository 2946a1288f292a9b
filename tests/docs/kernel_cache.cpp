// A cache that is never freed, for gpuleak.supp to hide.
#include <cuda_runtime.h>

class KernelCache {
 public:
  void load() { cudaMalloc(&code_, 1 << 20); }

 private:
  void* code_ = nullptr;
};

int main() { KernelCache().load(); }
