// A Catch2 fixture that fails the very test that leaks. Without the preload it checks nothing and costs nothing.
#define CATCH_CONFIG_MAIN
#include <cuda_runtime.h>
#include <gpuleak.h>

#include <catch2/catch.hpp>

class NoGpuLeaks {
 public:
  ~NoGpuLeaks() {
    char held[1024];
    gpuleak_describe_since(start_, held, sizeof held);
    INFO(held);
    CHECK(gpuleak_held_since(start_).count == 0);
  }

 private:
  gpuleak_checkpoint_t start_ = gpuleak_checkpoint();
};

// Never destroyed, on purpose: a static destructor would come too late.
cudaStream_t shared_stream() {
  static cudaStream_t stream = [] {
    const gpuleak_keep_scope on_purpose;
    cudaStream_t created = nullptr;
    cudaStreamCreate(&created);
    return created;
  }();
  return stream;
}

TEST_CASE_METHOD(NoGpuLeaks, "a buffer is cleared") {
  void* buffer;
  REQUIRE(cudaMalloc(&buffer, 4096) == cudaSuccess);
  CHECK(cudaMemsetAsync(buffer, 0, 4096, shared_stream()) == cudaSuccess);
  cudaFree(buffer);
}

TEST_CASE_METHOD(NoGpuLeaks, "a workspace is reserved") {
  void* workspace;
  REQUIRE(cudaMalloc(&workspace, 1 << 20) == cudaSuccess);
  gpuleak_name(workspace, "solver workspace");
}
