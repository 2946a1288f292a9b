// Stands in for cuFFT: plans are small integers, and the first 3D plan allocates a block that is never freed.
#include <map>

#include "tests/sim/libs/library.h"

namespace {

enum Status { kSuccess = 0, kInvalidPlan = 1, kAllocationFailed = 2, kInvalidValue = 4, kInvalidSize = 8 };

constexpr std::size_t kCacheBytes = 6967984;
constexpr std::size_t kBytesPerPoint = 8;

constinit std::mutex mutex;
constinit void* cache = nullptr;
auto& plans = *new std::map<int, sim::Holdings>;

int create(int* out) {
  if (!out) return kInvalidValue;
  const std::lock_guard lock(mutex);
  int plan = 1;
  while (plans.contains(plan)) ++plan;
  plans[plan] = {};
  *out = plan;
  return kSuccess;
}

int make_plan(int plan, int x, int y, int z, std::size_t* work_bytes) {
  if (x <= 0 || y <= 0 || z <= 0) return kInvalidSize;
  const std::lock_guard lock(mutex);
  if (!plans.contains(plan)) return kInvalidPlan;
  if (!cache && cudaMalloc(&cache, kCacheBytes) != cudaSuccess) return kAllocationFailed;
  const std::size_t bytes = kBytesPerPoint * x * y * z;
  if (work_bytes) *work_bytes = bytes;
  return plans[plan].add_memory(bytes) ? kSuccess : kAllocationFailed;
}

int destroy(int plan) {
  const std::lock_guard lock(mutex);
  if (!plans.contains(plan)) return kInvalidPlan;
  plans.extract(plan).mapped().release();
  return kSuccess;
}

}  // namespace

SIM_LIBRARY_CALL int cufftCreate(int* out) { return create(out); }

SIM_LIBRARY_CALL int cufftMakePlan3d(int plan, int x, int y, int z, int /*type*/, std::size_t* work_bytes) {
  return make_plan(plan, x, y, z, work_bytes);
}

SIM_LIBRARY_CALL int cufftPlan3d(int* out, int x, int y, int z, int /*type*/) {
  if (const int status = create(out)) return status;
  const int status = make_plan(*out, x, y, z, nullptr);
  if (status != kSuccess) destroy(*out);
  return status;
}

SIM_LIBRARY_CALL int cufftDestroy(int plan) { return destroy(plan); }
