#include "interpose/hooks/lookup_hooks.h"

#include <algorithm>

#include "interpose/loader/lookup.h"
#include "interpose/loader/modules.h"

namespace gpuleak::hooks {
namespace {

// The name and version do not say which variant the driver chose; the address does.
Row* row_defined_at(const void* address, std::span<const uint16_t> variants) {
  const auto definer = loader::module_at(address);
  if (!definer) return nullptr;
  const loader::ElfImage image = definer->image();
  const auto found =
      std::ranges::find_if(variants, [&](uint16_t row) { return image.find(table()[row].name.text) == address; });
  return found != variants.end() ? &table()[*found] : nullptr;
}

}  // namespace

void* wrap_entry_point(void* found, const char* name, int version, cuuint64_t flags) {
  if (found == nullptr || loader::is_ours(found)) return found;
  const std::span<const uint16_t> variants = rows_starting_with(name);
  if (variants.empty()) return found;
  Row* row = row_defined_at(found, variants);
  if (row == nullptr) {
    // Another wrapper may have answered with a function of its own.
    const auto ask_driver = reinterpret_cast<PFN_cuGetProcAddress_v11030>(driver_function("cuGetProcAddress"));
    void* genuine = nullptr;
    if (ask_driver != nullptr && ask_driver(name, &genuine, version, flags) == CUDA_SUCCESS)
      row = row_defined_at(genuine, variants);
  }
  return row != nullptr ? wrap(*row, found) : found;
}

}  // namespace gpuleak::hooks
