// Values over time: one process's, on its own grid, and many processes' together, on the wall clock.
#pragma once
#include <cstdint>
#include <vector>

#include "report/model/report.h"

namespace gpuleak::report {

constexpr uint64_t kNanosecondsPerMillisecond = 1'000'000;

constexpr double to_seconds(uint64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e9; }

inline uint64_t duration_of(const record::Process& process) {
  return process.end_time > process.start_time ? process.end_time - process.start_time : 0;
}

// Values at even steps over the life of a process, no finer than it recorded them.
struct Curve {
  uint64_t step = 0;  // nanoseconds; the first value is one step after the start
  std::vector<uint64_t> bytes;
  std::vector<uint64_t> count;
};

Curve empty_curve(const record::Process& process);
void add(Curve& total, const record::Series& series);
void add(Curve& total, const Curve& more);

// `values` are one of a Curve's.
Timeline to_timeline(const std::vector<uint64_t>& values, uint64_t step, const record::Process& process);
Timeline to_timeline(const record::Series& bytes, const record::Process& process);

// Both keep the result short, by doubling its interval and taking the larger of each two values.
void add(Timeline& total, Timeline more);
void keep_larger(Timeline& total, Timeline more);

// False for values that no gpuleak writes, and that would overflow when timelines are added up.
bool is_within_bounds(const Timeline& timeline);

// The value in force at a time, or 0 outside the timeline.
uint64_t value_at(const Timeline& timeline, uint64_t time);

}  // namespace gpuleak::report
