// Up to 128 bytes of a range of host memory: all of a small one, or four pieces from its start to its end.
#pragma once
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>

#include "interpose/system/probe.h"

namespace gpuleak::checks {

class SourceSample {
 public:
  // Nothing if it cannot be read: the program may have unmapped or protected it, or the driver may have shut down.
  static std::optional<SourceSample> take(uint64_t start, uint64_t bytes) {
    constexpr uint64_t kPage = 4096;
    SourceSample sample;
    const size_t size = std::min<uint64_t>(bytes, sample.kept_.size());
    const size_t count = size == bytes ? 1 : kPieces;
    const size_t each = size / count;
    uint64_t readable_page = 0;
    for (size_t piece = 0; piece < count; ++piece) {
      const uint64_t first = start + (bytes - each) * piece / (kPieces - 1);
      for (const uint64_t address : {first, first + each - 1}) {
        if (std::exchange(readable_page, address / kPage) != address / kPage && !system::is_readable(address))
          return std::nullopt;
      }
      std::memcpy(&sample.kept_[piece * each], reinterpret_cast<const void*>(first), each);
    }
    return sample;
  }

  bool operator==(const SourceSample& other) const {
    return std::memcmp(kept_.data(), other.kept_.data(), kept_.size()) == 0;
  }

 private:
  static constexpr size_t kPieces = 4;  // each may cost a system call

  std::array<std::byte, 128> kept_{};
};

}  // namespace gpuleak::checks
