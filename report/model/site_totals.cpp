#include "report/model/site_totals.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "report/model/phrases.h"
#include "report/model/timeline.h"
#include "report/text/words.h"

namespace gpuleak::report {
namespace {

// PyTorch allocates a tensor, but it is the script that keeps it.
std::string_view keeper(std::string_view owner, Resource resource) {
  return row_of(resource).in_pool ? kApplication : owner;
}

std::string key_of(const Frame* site, std::string_view owner, Resource resource) {
  std::string place;
  if (site != nullptr) {
    place = site->file.empty() ? fmt::format("{}+{}", site->module, site->offset)
                               : fmt::format("{}:{}", site->file, site->line);
  }
  return fmt::format("{}\n{}\n{}", place, keeper(owner, resource), name_of(resource));
}

// Labels are cut at their end, and the end of a path matters most.
std::string_view short_path(std::string_view path, size_t longest) {
  while (path.size() > longest && path.find('/') != std::string_view::npos) path.remove_prefix(path.find('/') + 1);
  return path;
}

}  // namespace

std::string line_of(const SiteUsage& site) {
  return key_of(site.trace->site_frame(), site.trace->owner, site.resource);
}

std::vector<SiteTotal> site_totals(const Report& report) {
  std::vector<SiteTotal> totals;
  std::unordered_map<std::string, size_t> positions;
  for (const SiteUsage& site : report.sites) {
    if (!site.trace) continue;
    const auto [entry, added] = positions.try_emplace(line_of(site), totals.size());
    SiteTotal& total = added ? totals.emplace_back() : totals[entry->second];
    if (added) {
      total.key = entry->first;
      total.resource = site.resource;
      total.owner = keeper(site.trace->owner, site.resource);
      total.trace = site.trace;
    }
    report::add(total.at_peak, site.at_peak);
    report::add(total.at_end, site.at_end);
    report::add(total.bytes, site.bytes);
    report::add(total.count, site.count);
    total.stacks.push_back(&site);
  }
  const auto mark_growing = [&](const Finding& finding) {
    if (!finding.growth) return;
    const auto entry = positions.find(key_of(finding.site ? &*finding.site : nullptr, finding.owner, finding.resource));
    if (entry != positions.end()) totals[entry->second].growth = &*finding.growth;
  };
  std::ranges::for_each(report.findings, mark_growing);
  std::ranges::for_each(report.growing_lines, mark_growing);
  return totals;
}

std::string site_label(const SiteTotal& site, std::string_view source_root, size_t path_length) {
  std::string place = site.trace->call;
  if (const Frame* frame = site.trace->site_frame()) {
    Frame shown = *frame;
    shown.file = short_path(relative_path(frame->file, source_root), path_length);
    place = format_frame(shown, source_root);
  }
  return site.owner == kApplication ? place : fmt::format("[{}] {}", site.owner, place);
}

}  // namespace gpuleak::report
