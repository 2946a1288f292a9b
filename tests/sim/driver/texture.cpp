// Texture and surface objects. Each kind counts from one, so the same small number can name one of each.
#include <algorithm>
#include <mutex>
#include <vector>

#include "tests/sim/driver/array.h"
#include "tests/sim/driver/context.h"
#include "tests/sim/driver/export.h"

namespace sim {
namespace {

enum class View { texture, surface };

constinit std::mutex mutex;

// The context of each object, at its number less one; null where the number is free.
template <View Kind>
std::vector<CUcontext>& owners() {
  static auto& table = *new std::vector<CUcontext>;
  return table;
}

template <View Kind>
CUresult create(unsigned long long* out, const CUDA_RESOURCE_DESC* resource) {
  CUcontext context = nullptr;
  SIM_TRY(usable_context(&context));
  if (!out || !resource) return CUDA_ERROR_INVALID_VALUE;
  if (resource->resType == CU_RESOURCE_TYPE_ARRAY) SIM_TRY(check_array(resource->res.array.hArray));
  const std::lock_guard lock(mutex);
  auto& table = owners<Kind>();
  auto slot = std::find(table.begin(), table.end(), nullptr);
  if (slot == table.end()) slot = table.emplace(slot);
  *slot = context;
  return store(out, slot - table.begin() + 1);
}

template <View Kind>
CUresult destroy(unsigned long long number) {
  SIM_TRY(require_context());
  if (number == 0) return CUDA_SUCCESS;
  const std::lock_guard lock(mutex);
  auto& table = owners<Kind>();
  if (number > table.size() || !table[number - 1]) return CUDA_ERROR_INVALID_VALUE;
  table[number - 1] = nullptr;
  return CUDA_SUCCESS;
}

}  // namespace

void sweep_textures(CUcontext context) {
  const std::lock_guard lock(mutex);
  for (auto* table : {&owners<View::texture>(), &owners<View::surface>()}) {
    std::replace(table->begin(), table->end(), context, CUcontext{});
  }
}

SIM_EXPORT(cuTexObjectCreate, 5000, action, create<View::texture>);
SIM_EXPORT(cuTexObjectDestroy, 5000, action, destroy<View::texture>);
SIM_EXPORT(cuSurfObjectCreate, 5000, action, create<View::surface>);
SIM_EXPORT(cuSurfObjectDestroy, 5000, action, destroy<View::surface>);

}  // namespace sim
