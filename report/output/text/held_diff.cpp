#include "report/output/text/held_diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>

#include "report/model/phrases.h"
#include "report/policy/comparison.h"

namespace gpuleak::report {
namespace {

using Totals = std::map<Resource, Usage>;

Totals held_at_end(const Report& report) {
  Totals totals;
  for (const auto* list : {&report.findings, &report.baselined, &report.suppressed, &report.kept}) {
    for (const Finding& finding : *list) {
      if (finding.kind == Kind::leak || finding.kind == Kind::live_at_termination)
        add(totals[finding.resource], finding.usage);
    }
  }
  return totals;
}

Totals held_at_peak(const Report& report) {
  Totals totals;
  for (const Peak& peak : report.peaks) totals[peak.resource] = peak.usage;
  return totals;
}

// Pools and libraries take a little more or less in each run.
bool differ_clearly(const Usage& a, const Usage& b) {
  constexpr uint64_t kLeastBytes = 1 << 20;
  constexpr uint64_t kLeastCount = 16;
  const auto by_more_than = [](uint64_t x, uint64_t y, uint64_t least) {
    return std::max(x, y) - std::min(x, y) >= std::max(least, std::min(x, y) / 20);
  };
  return a.bytes != 0 || b.bytes != 0 ? by_more_than(a.bytes, b.bytes, kLeastBytes)
                                      : by_more_than(a.count, b.count, kLeastCount);
}

void compare_totals(std::string_view when, Totals before, Totals after, std::span<const Resource> left_out,
                    std::vector<std::string>& lines) {
  for (const auto& [resource, usage] : before) after[resource];
  for (const auto& [resource, is] : after) {
    const Usage& was = before[resource];
    if (row_of(resource).bookkeeping || std::ranges::count(left_out, resource) > 0 || !differ_clearly(was, is))
      continue;
    const auto amount = [kind = resource](const Usage& usage) {
      return usage.count != 0 ? format_amount(kind, usage) : "none";
    };
    lines.push_back(fmt::format("{}: {}, was {}{}", when,
                                is.count != 0 ? amount(is) : fmt::format("no {}", row_of(resource).noun), amount(was),
                                row_of(resource).in_pool ? "; inside a pool's bytes" : ""));
  }
}

}  // namespace

std::vector<std::string> differences_in_holding(const Report& before, const Report& after) {
  std::vector<std::string> lines;
  std::vector<Resource> left_out;
  for (size_t number = 0; number < kResourceKinds; ++number) {
    const auto resource = static_cast<Resource>(number);
    if (looked_for(resource, before) == looked_for(resource, after)) continue;
    left_out.push_back(resource);
    lines.push_back(
        fmt::format("not compared: {}, which only one run has seen; use --pools for both", name_of(resource)));
  }
  compare_totals("held at the end", held_at_end(before), held_at_end(after), left_out, lines);
  compare_totals("held at the peak", held_at_peak(before), held_at_peak(after), left_out, lines);
  return lines;
}

}  // namespace gpuleak::report
