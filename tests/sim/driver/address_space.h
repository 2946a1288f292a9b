// Host address space for the heap. Its pages stay untouched until they are read or written.
#pragma once
#include <cuda.h>

#include <cstddef>

namespace sim {

inline constexpr int kChunkBits = 21;
inline constexpr std::size_t kChunk = std::size_t{1} << kChunkBits;

struct Area {
  CUdeviceptr base = 0;  // Zero if there was no room.
  std::size_t contents_offset = 0;
};

// Both take whole chunks. No other area begins where one ends, so a pointer past an end names nothing.
Area map_readable_area(std::size_t bytes);
// The host cannot read these addresses, as it cannot a real GPU's. Their contents lie at an offset.
Area map_hidden_area(std::size_t bytes);

}  // namespace sim
