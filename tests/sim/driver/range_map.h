// Ranges of addresses that never overlap, by their first address.
#pragma once
#include <cuda.h>

#include <cstddef>
#include <iterator>
#include <map>

namespace sim {

// `Value` has a member `bytes`. Returns an entry that overlaps the given range, or the map's end.
template <class Value>
auto find_overlap(std::map<CUdeviceptr, Value>& ranges, CUdeviceptr address, std::size_t bytes = 1) {
  const auto after = ranges.lower_bound(address + bytes);
  if (after == ranges.begin()) return ranges.end();
  const auto last = std::prev(after);
  return last->first + last->second.bytes > address ? last : ranges.end();
}

}  // namespace sim
