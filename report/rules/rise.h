// By the clock, tells steady growth from warm-up, a set-up loop, a sawtooth and a cache that levels off.
#pragma once
#include <cstdint>
#include <optional>
#include <span>

#include "report/model/timeline.h"

namespace gpuleak::report {

struct Rise {
  size_t first = 0;  // the samples between which it rose
  size_t last = 0;
  double per_second = 0;
};

// `values` span the whole run, `step` seconds apart.
std::optional<Rise> find_rise(std::span<const uint64_t> values, double step);

// By bytes or, failing that, by count.
std::optional<Growth> find_growth(const Curve& curve);

}  // namespace gpuleak::report
