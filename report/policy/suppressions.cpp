#include "report/policy/suppressions.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "report/format/setting_lines.h"
#include "report/format/text_tools.h"
#include "report/model/findings.h"

namespace gpuleak::report {
namespace {

bool matches(const Frame& frame, std::string_view pattern) {
  const auto path_matches = [&](std::string_view path) {
    return contains_pattern(path, pattern) || contains_pattern(file_name(path), pattern);
  };
  const std::string_view function = frame.function;
  return contains_pattern(function, pattern) || contains_pattern(function.substr(0, function.find('(')), pattern) ||
         path_matches(frame.file) || path_matches(frame.module);
}

bool matches(const TraceRef& trace, std::string_view pattern) {
  return trace && (contains_pattern(trace->call, pattern) ||
                   std::ranges::any_of(trace->frames, [&](const Frame& f) { return matches(f, pattern); }));
}

bool matches(const Suppression& rule, const Finding& finding, const Stacks& stacks) {
  if (rule.kind && *rule.kind != finding.kind) return false;
  // Everything that a reset swept away shares that call, which says nothing about whose leak each is.
  if (finding.kind != Kind::leak && matches(stacks.released, rule.pattern)) return true;
  return matches(stacks.acquired, rule.pattern) || matches(stacks.offending, rule.pattern) ||
         matches(stacks.imported, rule.pattern) ||
         (finding.paths.empty() && finding.site && matches(*finding.site, rule.pattern));
}

std::string rule_text(const Suppression& rule) {
  return fmt::format("{}:{}", rule.kind ? name_of(*rule.kind) : "*", rule.pattern);
}

// What the file's syntax would misread becomes a wildcard.
std::string exactly(std::string_view name) {
  std::string pattern(name);
  for (size_t i = 0; i < pattern.size(); ++i) {
    const auto c = static_cast<unsigned char>(pattern[i]);
    if (c < ' ' || c >= 0x7f || (c == '#' && i > 0 && pattern[i - 1] == ' ')) pattern[i] = '*';
  }
  return "^" + pattern + "$";
}

std::string pattern_for(const Finding& finding, const Stacks& stacks) {
  const TraceRef& trace = stacks.imported && finding.owner == stacks.imported->owner && finding.owner != kApplication
                              ? stacks.imported
                          : stacks.offending ? stacks.offending
                                             : stacks.acquired;
  const Frame* frame = finding.site ? &*finding.site : nullptr;
  if (trace) {
    const auto inside = std::ranges::find(trace->frames, finding.owner, &Frame::library);
    if (inside != trace->frames.end())
      return exactly(file_name(inside->module.empty() ? inside->file : inside->module));
    frame = trace->site_frame();
  }
  if (frame == nullptr && stacks.acquired) frame = stacks.acquired->site_frame();
  if (frame == nullptr) return trace ? exactly(trace->call) : "*";
  // Every script has one of these, so its file is the narrower name.
  if (frame->function == "<module>") return exactly(file_name(frame->file));
  return exactly(frame->function.empty() ? file_name(frame->module) : frame->function);
}

}  // namespace

std::vector<Suppression> parse_suppressions(std::string_view text, std::string_view file) {
  std::vector<Suppression> rules;
  for (const SettingLine& line : setting_lines(text, file)) {
    const size_t colon = line.text.find(':');
    if (colon == std::string_view::npos) line.reject("expected KIND:PATTERN, such as leak:my_function, or a # comment");
    std::string kind = lower_case(trim(line.text.substr(0, colon)));
    std::ranges::replace(kind, '_', '-');
    const Suppression rule{from_name<Kind>(kind), std::string(unquote(trim(line.text.substr(colon + 1)))), line.origin};
    if (!rule.kind && kind != "*") {
      line.reject(fmt::format("unknown kind '{}'; use * or one of {}", kind, fmt::join(Names<Kind>::all, ", ")));
    }
    if (rule.pattern.empty()) line.reject("the pattern is empty; name a function, file or module, or write * for all");
    rules.push_back(rule);
  }
  return rules;
}

void suppress(Report& report, const std::vector<Suppression>& rules) {
  if (rules.empty()) return;
  const size_t first_use = report.suppressions.size();
  for (const Suppression& rule : rules) report.suppressions.push_back({rule_text(rule), rule.origin, 0, {}});

  std::vector<Finding> left;
  for (Finding& finding : report.findings) {
    std::map<size_t, std::vector<Path>> by_rule;  // rules.size() for none
    for (Path& path : paths_of(finding)) {
      const auto rule =
          std::ranges::find_if(rules, [&](const Suppression& r) { return matches(r, finding, path.stacks); });
      by_rule[rule - rules.begin()].push_back(std::move(path));
    }
    finding.paths.clear();
    for (auto& [rule, paths] : by_rule) {
      Finding& part = (rule == rules.size() ? left : report.suppressed).emplace_back(finding);
      set_paths(part, std::move(paths), report.processes);
      if (rule == rules.size()) continue;
      SuppressionUse& use = report.suppressions[first_use + rule];
      part.suppressed_by = use.rule;
      ++use.findings;
      add(use.usage, part.usage);
    }
  }
  sort_findings(left);
  report.findings = std::move(left);
}

std::string generate_suppressions(const Report& report) {
  std::string text =
      "# Suppressions for gpuleak. A rule hides every finding of its kind with a matching frame on a stack.\n";
  std::set<std::string> written;
  for (const Finding& finding : report.findings) {
    if (finding.severity == Severity::note) continue;
    for (const Path& path : paths_of(finding)) {
      const std::string rule = fmt::format("{}:{}", name_of(finding.kind), pattern_for(finding, path.stacks));
      if (!written.insert(rule).second) continue;
      text += fmt::format("\n# {} of {}\n{}\n", name_of(finding.severity), name_of(finding.resource), rule);
    }
  }
  return text;
}

}  // namespace gpuleak::report
