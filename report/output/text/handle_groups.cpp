#include "report/output/text/handle_groups.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "report/format/text_tools.h"
#include "report/model/phrases.h"
#include "report/output/text/facts.h"
#include "report/output/text/finding_text.h"
#include "report/output/text/history_text.h"
#include "report/text/ranges.h"
#include "report/text/words.h"

namespace gpuleak::report {
namespace {

// Leaked memory keeps a block of its own, in the order of size.
bool is_leaked_handle(const Finding& finding) {
  const ResourceRow& row = row_of(finding.resource);
  return finding.kind == Kind::leak && finding.severity != Severity::note && finding.owner == kApplication &&
         !row.is_memory && !row.occupies_gpu && !row.in_pool && finding.contents.empty() && finding.stacks.acquired &&
         finding.site && !finding.site->function.empty();
}

void write_shared_history(Page& page, const Finding& finding, const Stacks& stacks, const RenderOptions& options,
                          size_t depth) {
  if (stacks.acquired) write_callers(page, *stacks.acquired, options, depth);
  write_history(page, finding, {nullptr, stacks.released, stacks.imported, stacks.offending}, options, depth);
}

// The finding's paths, by all that their histories say besides its own line.
std::map<std::string, const Stacks*> shared_histories(const Finding& finding, const RenderOptions& options) {
  std::map<std::string, const Stacks*> histories;
  const auto add_path = [&](const Stacks& stacks) {
    Page page(false);
    write_shared_history(page, finding, stacks, options, kUncutDepth);
    histories.try_emplace(page.text(), &stacks);
  };
  if (finding.paths.empty()) add_path(finding.stacks);
  for (const Path& path : finding.paths) add_path(path.stacks);
  return histories;
}

// All that a block says just once.
auto group_key(const Finding& finding, const RenderOptions& options) {
  std::string histories;
  for (const auto& [text, stacks] : shared_histories(finding, options)) histories += text + '\n';
  const Frame& site = *finding.site;
  return std::tuple(finding.severity, site.module, site.file, site.function, finding.ranks, std::move(histories));
}

std::string group_headline(const TextBlock& block) {
  const Finding& first = *block.front();
  std::map<Resource, Usage> totals;
  std::string_view released = row_of(first.resource).released;
  for (const Finding* finding : block) {
    add(totals[finding->resource], finding->usage);
    if (row_of(finding->resource).released != released) released = "released";
  }
  std::vector<std::string> amounts;
  amounts.reserve(totals.size());
  for (const auto& [resource, usage] : totals) amounts.push_back(format_amount(resource, usage));
  return fmt::format("{} never {} ({} in one function{})", format_list(amounts), released,
                     format_count(block.size(), name_of(first.severity)),
                     first.ranks.empty() ? "" : ", " + format_ranks(first.ranks));
}

std::string line_label(const Frame& site) {
  return site.file.empty() ? fmt::format("{:#x}", site.offset) : std::to_string(site.line);
}

// What holds for every line stands above them, and the rest under its own.
void write_group_lines(Page& page, const TextBlock& block, const Report& report, const RenderOptions& options) {
  std::vector<std::vector<std::string>> facts;
  size_t label_width = 5;
  size_t amount_width = 0;
  for (const Finding* finding : block) {
    facts.push_back(facts_of(*finding, report, options));
    label_width = std::max(label_width, line_label(*finding->site).size() + 1);
    amount_width = std::max(amount_width, format_amount(finding->resource, finding->usage).size());
  }
  const std::string margin = std::string(label_width, ' ') + " = ";
  for (const std::string& fact : std::vector(facts.front())) {
    if (!std::ranges::all_of(facts, [&](const auto& own) { return std::ranges::count(own, fact) > 0; })) continue;
    page.line(Ink::margin, margin, fact);
    for (std::vector<std::string>& own : facts) std::erase(own, fact);
  }
  for (size_t i = 0; i < block.size(); ++i) {
    const Finding& finding = *block[i];
    const std::string_view source = trim(finding.site->source);
    page.line(
        Ink::margin, fmt::format("{:>{}} | ", line_label(*finding.site), label_width),
        fmt::format("{:<{}}  {}", format_amount(finding.resource, finding.usage), amount_width,
                    source.empty() ? describe_call(*finding.stacks.acquired) : without_tabs(std::string(source))));
    for (const std::string& fact : facts[i]) page.line(Ink::margin, margin, "  " + fact);
  }
}

void write_group_history(Page& page, const Finding& finding, const RenderOptions& options) {
  const std::map<std::string, const Stacks*> histories = shared_histories(finding, options);
  size_t shown = 0;
  for (const auto& [text, stacks] : histories) {
    if (shown++ == kMostPaths) {
      return page.line(
          fmt::format("  and by {} (--full-stacks)", format_count(histories.size() - kMostPaths, "other path")));
    }
    // Cut short, several might read the same.
    write_shared_history(page, finding, *stacks, options, histories.size() > 1 ? kUncutDepth : kUsualDepth);
  }
}

}  // namespace

std::vector<TextBlock> text_blocks(const Report& report, const RenderOptions& options) {
  std::vector<TextBlock> blocks;
  std::map<decltype(group_key({}, options)), size_t> positions;
  for (const Finding& finding : report.findings) {
    if (!is_shown(finding, options)) continue;
    size_t position = blocks.size();
    if (!options.full_stacks && is_leaked_handle(finding))
      position = positions.try_emplace(group_key(finding, options), position).first->second;
    if (position == blocks.size()) blocks.emplace_back();
    blocks[position].push_back(&finding);
  }
  for (const auto& [key, position] : positions) {
    std::ranges::stable_sort(blocks[position], {}, [](const Finding* finding) {
      return std::pair(finding->site->line, finding->site->offset);
    });
  }
  return blocks;
}

std::string block_text(const TextBlock& block, const Report& report, const RenderOptions& options) {
  const Finding& first = *block.front();
  if (block.size() == 1) return finding_text(first, report, options);
  Page page(options.colour);
  write_headline(page, first, group_headline(block));
  page.line(Ink::margin, "  --> ", format_frame(*first.site, options.source_root));
  write_group_lines(page, block, report, options);
  if (options.shows_stacks()) write_group_history(page, first, options);
  std::set<std::string_view> told{""};
  for (const Finding* finding : block) {
    if (told.insert(finding->help).second) page.line(Ink::good, "  help", ": " + finding->help);
  }
  return page.text();
}

}  // namespace gpuleak::report
