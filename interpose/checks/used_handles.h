// The streams, events, execs and contexts among a call's arguments.
#pragma once
#include <array>
#include <optional>

#include "interpose/model/types.h"

namespace gpuleak::checks {

class UsedHandles {
 public:
  // A hook whose signature has more does not compile.
  static constexpr size_t kMost = 3;

  // A value of 0 is no handle, but keeps its place, so that the compiler knows each place's kind. Beyond kMost it adds
  // nothing.
  [[gnu::always_inline]] void add(Resource kind, uint64_t value) {
    if (size_ == kMost) return;
    kinds_[size_] = kind;
    values_[size_++] = value;
  }

  // Calls test(key) for each in turn, until it says yes.
  [[gnu::always_inline]] bool any(const auto& test) const {
#pragma GCC unroll 3
    for (size_t i = 0; i < kMost; ++i) {
      if (values_[i] != 0 && test(model::Key(kinds_[i], values_[i]))) return true;
    }
    return false;
  }

  [[gnu::always_inline]] void for_each(const auto& visit) const {
    any([&](model::Key handle) { return visit(handle), false; });
  }

  std::optional<model::Key> first() const {
    std::optional<model::Key> found;
    any([&](model::Key handle) { return (found = handle).has_value(); });
    return found;
  }

 private:
  uint8_t size_ = 0;
  std::array<Resource, kMost> kinds_{};
  std::array<uint64_t, kMost> values_{};
};

}  // namespace gpuleak::checks
