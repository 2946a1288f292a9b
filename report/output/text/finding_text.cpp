#include "report/output/text/finding_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "report/model/phrases.h"
#include "report/model/wording.h"
#include "report/output/text/facts.h"
#include "report/output/text/history_text.h"
#include "report/output/text/page.h"
#include "report/text/words.h"

namespace gpuleak::report {
namespace {

// The user can do little about a library's own fault, so its stacks are shown only on request.
bool is_brief(const Finding& finding, const RenderOptions& options) {
  const bool users_concern =
      finding.kind == Kind::out_of_memory || !(finding.stacks.offending || finding.stacks.imported);
  return finding.owner != kApplication && finding.severity == Severity::warning && !users_concern && !options.notes &&
         !options.full_stacks;
}

std::string brief_history(const Finding& finding, const RenderOptions& options) {
  const TraceRef& trace = finding.stacks.imported ? finding.stacks.imported : finding.stacks.offending;
  if (!trace) return {};
  const Frame* site = trace->site_frame();
  return describe_call(*trace) + (site != nullptr ? " at " + format_place(*site, options.source_root) : "");
}

std::string history_of_path(const Finding& finding, const Path& path, const RenderOptions& options, size_t depth) {
  Page history(false);
  write_history(history, finding, path.stacks, options, depth);
  return history.text();
}

// Stacks are cut only below the frame in which they part. The number of lines that were cut does not tell them apart.
size_t depth_to_differ(const Finding& finding, const std::vector<std::pair<std::string, Path>>& distinct,
                       const RenderOptions& options) {
  for (size_t depth = kUsualDepth;; ++depth) {
    std::set<std::string> texts;
    bool any_cut = false;
    for (const auto& [whole, path] : distinct) {
      std::string text = history_of_path(finding, path, options, depth);
      any_cut |= text != whole;
      for (size_t at = 0; (at = text.find(" more (--full-stacks)", at + 1)) != std::string::npos;) {
        const size_t start = text.rfind(' ', at - 1);
        text.erase(start, at - start);
      }
      texts.insert(std::move(text));
    }
    if (texts.size() == distinct.size() || !any_cut) return depth;
  }
}

void write_paths(Page& page, const Finding& finding, const RenderOptions& options) {
  if (finding.paths.empty()) return write_history(page, finding, finding.stacks, options);
  // The thing to change is a Python holder, by whichever paths its arrays were made.
  const size_t most = finding.contents.empty() ? kMostPaths : 1;
  // Paths that differ only in folded frames read the same, and are shown as one.
  std::vector<std::pair<std::string, Path>> distinct;
  std::map<std::string, size_t> positions;
  size_t left_out = 0;
  for (const Path& path : finding.paths) {
    const std::string history = history_of_path(finding, path, options, kUncutDepth);
    if (const auto same = positions.find(history); same != positions.end()) {
      add(distinct[same->second].second.usage, path.usage);
    } else if (options.full_stacks || distinct.size() < most) {
      positions.emplace(history, distinct.size());
      distinct.emplace_back(history, Path{path.severity, path.usage, {}, path.stacks});
    } else {
      ++left_out;
    }
  }
  const size_t depth = depth_to_differ(finding, distinct, options);
  for (const auto& [text, path] : distinct) {
    if (distinct.size() > 1) page.line(Ink::strong, "  " + format_amount(finding.resource, path.usage) + ":");
    write_history(page, finding, path.stacks, options, depth);
  }
  if (left_out > 0) page.line(fmt::format("  and by {} (--full-stacks)", format_count(left_out, "other path")));
}

void write_body(Page& page, const Finding& finding, const Report& report, const RenderOptions& options) {
  const bool brief = is_brief(finding, options);
  std::string number;
  if (finding.site && !brief) {
    page.line(Ink::margin, "  --> ", format_frame(*finding.site, options.source_root));
    if (!finding.site->source.empty()) {
      number = fmt::format("{:>5}", finding.site->line);
      page.line(Ink::margin, number + " | ", without_tabs(finding.site->source));
    }
  }
  std::vector<std::string> facts = facts_of(finding, report, options);
  if (brief) facts.push_back(brief_history(finding, options));
  const std::string margin = std::string(std::max<size_t>(number.size(), 5), ' ') + " = ";
  for (const std::string& fact : facts) {
    if (!fact.empty()) page.line(Ink::margin, margin, fact);
  }
  if (!brief && options.shows_stacks()) write_paths(page, finding, options);
  if (!finding.help.empty()) page.line(Ink::good, "  help", ": " + finding.help);
}

}  // namespace

std::string without_tabs(std::string source) {
  for (size_t at = 0; (at = source.find('\t', at)) != std::string::npos;) source.replace(at, 1, "  ");
  return source;
}

void write_headline(Page& page, const Finding& finding, const std::string& text) {
  page.line(ink_of(finding.severity), fmt::format("{}[{}]", name_of(finding.severity), name_of(finding.kind)),
            ": " + text, Ink::strong);
}

std::string finding_body(const Finding& finding, const Report& report, const RenderOptions& options) {
  Page page(options.colour);
  write_body(page, finding, report, options);
  return page.text();
}

std::string finding_text(const Finding& finding, const Report& report, const RenderOptions& options) {
  Page page(options.colour);
  write_headline(page, finding, headline(finding));
  write_body(page, finding, report, options);
  return page.text();
}

}  // namespace gpuleak::report
