// Stands in for NCCL: a communicator is a buffer, a stream and an event. Ranks do not talk to one another.
#include <unistd.h>

#include <array>
#include <cstdio>

#include "tests/sim/libs/library.h"

// 128 bytes passed by value, as in the real call.
struct UniqueId {
  std::array<char, 128> text;
};

namespace {

using sim::Handles;
using sim::Holdings;

enum Status { kSuccess = 0, kCudaError = 1, kInvalidArgument = 4 };

int create(Holdings** out) {
  constexpr std::size_t kBufferBytes = std::size_t{4} << 20;
  Holdings* communicator = Handles::instance().create();
  if (!communicator->add_memory(kBufferBytes) || !communicator->add_stream() || !communicator->add_event()) {
    Handles::instance().destroy(communicator);
    return kCudaError;
  }
  *out = communicator;
  return kSuccess;
}

int destroy(Holdings* communicator) {
  if (!communicator) return kSuccess;
  if (!Handles::instance().contains(communicator)) return kInvalidArgument;
  return Handles::instance().destroy(communicator) ? kSuccess : kCudaError;
}

}  // namespace

SIM_LIBRARY_CALL int ncclGetUniqueId(UniqueId* out) {
  if (!out) return kInvalidArgument;
  *out = {};
  std::snprintf(out->text.data(), out->text.size(), "%d", getpid());
  return kSuccess;
}

SIM_LIBRARY_CALL int ncclCommInitRank(Holdings** out, int ranks, UniqueId /*id*/, int rank) {
  return out && rank >= 0 && rank < ranks ? create(out) : kInvalidArgument;
}

SIM_LIBRARY_CALL int ncclCommInitAll(Holdings** out, int count, const int* devices) {
  if (!out || count < 0) return kInvalidArgument;
  int original = 0;
  if (cudaGetDevice(&original) != cudaSuccess) return kCudaError;
  int status = kSuccess;
  for (int i = 0; status == kSuccess && i < count; ++i) {
    status = cudaSetDevice(devices ? devices[i] : i) == cudaSuccess ? create(&out[i]) : kCudaError;
  }
  cudaSetDevice(original);
  return status;
}

SIM_LIBRARY_CALL int ncclCommDestroy(Holdings* communicator) { return destroy(communicator); }

SIM_LIBRARY_CALL int ncclCommAbort(Holdings* communicator) { return destroy(communicator); }
