// A buffer that is freed by clear() and again by the destructor, beside one that MPI keeps for itself.
#include <cuda_runtime.h>

#include "mpi.h"

class Halo {
 public:
  explicit Halo(size_t bytes) { cudaMalloc(&buffer_, bytes); }
  ~Halo() {
    // Wrong after clear(), which leaves the pointer as it was.
    cudaFree(buffer_);
  }
  void exchange() { MPI_Irecv(buffer_); }
  void clear() { cudaFree(buffer_); }

 private:
  void* buffer_ = nullptr;
};

int main() {
  Halo halo(1 << 20);
  halo.exchange();
  halo.clear();
}
