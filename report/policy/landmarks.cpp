#include "report/policy/landmarks.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/attribute/place.h"
#include "report/format/text_tools.h"
#include "report/model/stored_stacks.h"
#include "report/symbolise/names.h"
#include "report/symbolise/source_text.h"

namespace gpuleak::report {
namespace {

Mark mark_of_site(const Trace& trace) {
  const Frame* site = trace.site_frame();
  if (site == nullptr) return {};
  Mark mark;
  mark.module = module_stem(site->module);
  const std::string function = lasting_name(site->function);
  const std::string code = stored_code(*site);
  if (site->file.empty()) {
    mark.precision = function.empty() ? Precision::address : Precision::function;
    mark.unit = fmt::format("{}|{}", mark.module, function);
    mark.file = site->module;
    mark.position = offsets_of_site(trace);
  } else {
    mark.precision = code.empty() ? Precision::line : Precision::text;
    mark.unit = file_name(site->file);
    mark.file = site->file;
    mark.position = {site->line};
  }
  // Clang's parallel regions have nothing but a number for a name.
  const std::string start = fmt::format("{}|{}|", mark.unit, function.starts_with('.') ? "" : function);
  // 0.1.0 could not name the calls of a stripped runtime.
  mark.by_call =
      start + (trace.driver_call.empty() || trace.owner != kApplication ? call_at_site(trace) : trace.driver_call);
  mark.by_text = code.empty() ? mark.by_call : start + code;
  return mark;
}

// Lines with and without their text come from the same debug information.
Precision debug_level(const Mark& mark) { return std::min(mark.precision, Precision::line); }

}  // namespace

std::string stored_code(const Frame& frame) {
  std::string code = code_of(frame.source, frame.file);
  // JSON does not keep bytes that are not UTF-8.
  std::erase_if(code, [](unsigned char c) { return c > '~'; });
  return code;
}

Mark mark_of(const Finding& finding) {
  const Stacks& stacks = finding.stacks;
  // A destructor that left no frame is known by what it released.
  if (!finding.site) return stacks.offending && stacks.acquired ? mark_of_site(*stacks.acquired) : Mark();
  const Frame& own = *finding.site;
  for (const TraceRef& trace : {stacks.offending, stacks.acquired, stacks.imported, stacks.released}) {
    const Frame* site = trace ? trace->site_frame() : nullptr;
    if (site == nullptr || site->file != own.file) continue;
    if (own.file.empty() ? site->offset == own.offset : site->line == own.line) return mark_of_site(*trace);
  }
  Trace alone;
  alone.frames = {own};
  alone.site = 0;
  return mark_of_site(alone);
}

Landmarks::Landmarks(const Report& report) {
  for (const SiteUsage& site : report.sites) add(mark_of_site(*site.trace));
  for (const auto* list : {&report.findings, &report.baselined, &report.suppressed, &report.kept}) {
    for (const Finding& finding : *list) {
      add(mark_of(finding));
      for (const StackKey& event : kEvents) {
        if (const TraceRef& trace = finding.stacks.*event.trace) add(mark_of_site(*trace));
      }
    }
  }
  for (Places* places : {&by_call_, &by_text_}) {
    for (auto& [name, files] : *places) {
      for (auto& [file, positions] : files) {
        std::ranges::sort(positions);
        positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
      }
    }
  }
}

void Landmarks::add(const Mark& mark) {
  if (mark.precision == Precision::none) return;
  by_call_[mark.by_call][mark.file].push_back(mark.position);
  by_text_[mark.by_text][mark.file].push_back(mark.position);
  units_.try_emplace(mark.unit, mark);
  modules_.insert(mark.module);
}

Landmarks::Rank Landmarks::rank(const Mark& mark, bool by_text) const {
  const Positions& positions = (by_text ? by_text_.at(mark.by_text) : by_call_.at(mark.by_call)).at(mark.file);
  return {static_cast<size_t>(std::ranges::lower_bound(positions, mark.position) - positions.begin()),
          positions.size()};
}

size_t Landmarks::telling_parts(const Mark& mark) const {
  if (!mark.has_line()) return 0;
  size_t parts = 1;
  for (const auto& [other, positions] : by_text_.at(mark.by_text)) {
    const std::string_view own = mark.file;
    const auto [own_end, other_end] = std::mismatch(own.rbegin(), own.rend(), other.rbegin(), other.rend());
    // One file can be named twice: whole, and as -ffile-prefix-map left it.
    if (own_end == own.rend() || other_end == other.rend()) continue;
    // What both paths start with is the checkout, which may move.
    const auto shared_start = std::ranges::mismatch(own, other).in1;
    const auto to_differ = std::min(std::count(own.rbegin(), own_end, '/'), std::count(shared_start, own.end(), '/'));
    parts = std::max(parts, static_cast<size_t>(to_differ) + 1);
  }
  return parts;
}

bool Landmarks::shows_otherwise(const Mark& mark, const Landmarks& other) const {
  if (mark.precision == Precision::none || mark.module.empty() || units_.contains(mark.unit)) return false;
  return std::ranges::any_of(units_, [&](const auto& entry) {
    const Mark& here = entry.second;
    if (debug_level(here) == debug_level(mark) || here.module.empty() || other.units_.contains(here.unit)) return false;
    const bool renamed = !modules_.contains(mark.module) && !other.modules_.contains(here.module);
    return here.module == mark.module || renamed;
  });
}

}  // namespace gpuleak::report
