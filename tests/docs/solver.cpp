// The basis rises and falls, the halo leaks, and the first two ranks keep a snapshot of every step until the end.
// $AFTER_LAST_STEP is a command that it runs, to look at the process while it lives.
#include <cuda_runtime.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

#include "mpi.h"

constexpr size_t kMiB = 1 << 20;
constexpr int kSteps = 200;
constexpr size_t kLongestBasis = 24;

void free_all(std::vector<void*>& buffers) {
  for (void* buffer : buffers) cudaFree(buffer);
  buffers.clear();
}

class Solver {
 public:
  Solver() {
    cudaMalloc(&mesh_, 480 * kMiB);
    cudaMalloc(&halo_, 64 * kMiB);
  }
  ~Solver() {
    free_all(snapshots_);
    free_all(basis_);
    cudaFree(mesh_);
  }
  cudaError_t extend_basis() {
    if (basis_.size() == kLongestBasis) free_all(basis_);
    return cudaMalloc(&basis_.emplace_back(), 12 * kMiB);
  }
  void save_snapshot() {
    void*& snapshot = snapshots_.emplace_back();
    cudaMalloc(&snapshot, 4 * kMiB);
    cudaMemcpy(snapshot, mesh_, 256, cudaMemcpyDeviceToDevice);
  }

 private:
  void* mesh_ = nullptr;
  void* halo_ = nullptr;
  std::vector<void*> basis_;
  std::vector<void*> snapshots_;
};

int main() {
  int rank = 0;
  MPI_Comm_rank(&rank);
  Solver solver;
  for (int step = 0; step < kSteps; ++step) {
    if (solver.extend_basis() != cudaSuccess) return 1;
    if (rank < 2) solver.save_snapshot();
    usleep(40'000);
  }
  const char* command = std::getenv("AFTER_LAST_STEP");
  if (command != nullptr && std::system(command) != 0) return 1;
}
