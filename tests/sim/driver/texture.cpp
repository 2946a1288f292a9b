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

constinit std::mutex object_mutex;

struct Numbers {
  std::vector<CUcontext> owners;  // At an object's number less one; null where the number is free.
  std::size_t in_use_below = 0;
};

template <View Kind>
Numbers& numbers() {
  static auto& table = *new Numbers;
  return table;
}

template <View Kind>
CUresult create_object(unsigned long long* out, const CUDA_RESOURCE_DESC* resource) {
  CUcontext context = nullptr;
  SIM_TRY(usable_context(&context));
  if (!out || !resource) return CUDA_ERROR_INVALID_VALUE;
  if (resource->resType == CU_RESOURCE_TYPE_ARRAY) SIM_TRY(check_array(resource->res.array.hArray));
  const std::lock_guard lock(object_mutex);
  auto& [owners, in_use_below] = numbers<Kind>();
  while (in_use_below < owners.size() && owners[in_use_below]) ++in_use_below;
  if (in_use_below == owners.size()) owners.emplace_back();
  owners[in_use_below] = context;
  return store(out, ++in_use_below);
}

template <View Kind>
CUresult destroy_object(unsigned long long number) {
  SIM_TRY(require_context());
  if (number == 0) return CUDA_SUCCESS;
  const std::lock_guard lock(object_mutex);
  auto& [owners, in_use_below] = numbers<Kind>();
  if (number > owners.size() || !owners[number - 1]) return CUDA_ERROR_INVALID_VALUE;
  owners[number - 1] = nullptr;
  in_use_below = std::min<std::size_t>(in_use_below, number - 1);
  return CUDA_SUCCESS;
}

}  // namespace

void sweep_textures(CUcontext context) {
  const std::lock_guard lock(object_mutex);
  for (auto* table : {&numbers<View::texture>(), &numbers<View::surface>()}) {
    std::replace(table->owners.begin(), table->owners.end(), context, CUcontext{});
    table->in_use_below = 0;
  }
}

SIM_EXPORT(cuTexObjectCreate, 5000, action, create_object<View::texture>);
SIM_EXPORT(cuTexObjectDestroy, 5000, action, destroy_object<View::texture>);
SIM_EXPORT(cuSurfObjectCreate, 5000, action, create_object<View::surface>);
SIM_EXPORT(cuSurfObjectDestroy, 5000, action, destroy_object<View::surface>);

}  // namespace sim
