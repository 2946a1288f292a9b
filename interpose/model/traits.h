// The columns of the resource table that the recorder reads, as bit masks, so that a call touches no table in memory.
#pragma once
#include "report/format/resources.h"

namespace gpuleak::model {

static_assert(kResourceKinds <= 64);

template <auto kColumn, auto kValue = true>
constexpr bool has(Resource kind) {
  constexpr uint64_t kMask = [] {
    uint64_t mask = 0;
    for (size_t row = 0; row < kResourceKinds; ++row) mask |= uint64_t{kResourceTable[row].*kColumn == kValue} << row;
    return mask;
  }();
  return (kMask >> static_cast<unsigned>(kind) & 1) != 0;
}

constexpr bool is_pointer(Resource kind) { return has<&ResourceRow::known_by, KnownBy::pointer>(kind); }
constexpr bool is_address(Resource kind) {
  return is_pointer(kind) || has<&ResourceRow::known_by, KnownBy::handle>(kind);
}
constexpr bool is_numbered_by_context(Resource kind) {
  return has<&ResourceRow::known_by, KnownBy::number_per_context>(kind);
}
constexpr bool is_checked_on_use(Resource kind) { return has<&ResourceRow::checked_on_use>(kind); }
constexpr bool is_counted(Resource kind) { return has<&ResourceRow::counted>(kind); }
constexpr bool is_addressable_on_host(Resource kind) { return has<&ResourceRow::addressable_on_host>(kind); }
constexpr bool takes_host_memory(Resource kind) { return has<&ResourceRow::takes_host_memory>(kind); }
constexpr bool release_waits(Resource kind) { return has<&ResourceRow::release_waits>(kind); }
// Whether a kernel or a copy can be given it.
constexpr bool is_named_by_work(Resource kind) {
  return is_pointer(kind) || takes_host_memory(kind) || has<&ResourceRow::maps_other_memory>(kind) ||
         is_numbered_by_context(kind);
}
constexpr bool is_in_pool(Resource kind) { return has<&ResourceRow::in_pool>(kind); }
constexpr bool is_plumbing(Resource kind) { return has<&ResourceRow::plumbing>(kind); }

}  // namespace gpuleak::model
