#include "report/policy/suppressions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "report/format/setting_lines.h"
#include "report/format/text_tools.h"
#include "report/merge/finding_ids.h"
#include "report/model/findings.h"
#include "report/model/growth_groups.h"
#include "report/model/phrases.h"
#include "report/model/stored_stacks.h"
#include "report/model/wording.h"
#include "report/policy/call_paths.h"
#include "report/policy/rule_index.h"
#include "report/symbolise/names.h"

namespace gpuleak::report {
namespace {

constexpr std::string_view kIdStart = "id=";
constexpr std::string_view kCallersStart = "from=";

bool matches(const Frame& frame, std::string_view pattern) {
  const auto path_matches = [&](std::string_view path) {
    return contains_pattern(path, pattern) || contains_pattern(file_name(path), pattern);
  };
  const auto name_matches = [&](std::string_view name) {
    return contains_pattern(name, pattern) || contains_pattern(name.substr(0, name.find('(')), pattern);
  };
  return name_matches(frame.function) || (!frame.display_name.empty() && name_matches(frame.display_name)) ||
         path_matches(frame.file) || path_matches(frame.module);
}

bool matches(const TraceRef& trace, std::string_view pattern) {
  return trace && (contains_pattern(trace->call, pattern) ||
                   (!trace->driver_call.empty() && contains_pattern(trace->driver_call, pattern)) ||
                   std::ranges::any_of(trace->frames, [&](const Frame& f) { return matches(f, pattern); }));
}

bool has_id(std::string_view pattern) {
  if (!pattern.starts_with(kIdStart)) return false;
  pattern.remove_prefix(kIdStart.size());
  return pattern.size() >= kShortId && pattern.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool applies_to(const Suppression& rule, const Finding& finding) {
  return rule.kind.value_or(finding.kind) == finding.kind &&
         rule.resource.value_or(finding.resource) == finding.resource;
}

using Findings = std::vector<const Finding*>;

class IdIndex {
 public:
  explicit IdIndex(const std::vector<Finding>& findings) {
    for (const Finding& finding : findings) by_start_.emplace(finding.id.substr(0, kShortId), &finding);
  }

  // A short id that the findings of several lines start with names none of them.
  [[nodiscard]] Findings named_by(const Suppression& rule) const {
    Findings fitting;
    for (auto [at, last] = by_start_.equal_range(rule.id().substr(0, kShortId)); at != last; ++at) {
      if (is_same_id(at->second->id, rule.id()) && applies_to(rule, *at->second)) fitting.push_back(at->second);
    }
    const auto is_other = [&](const Finding* one) { return one != fitting[0] && !are_twins(*one, *fitting[0]); };
    return std::ranges::any_of(fitting, is_other) ? Findings() : fitting;
  }

 private:
  std::multimap<std::string, const Finding*, std::less<>> by_start_;
};

// The site may lie in a wrapper that was not recognised, so a rule also names the functions that call it.
std::vector<std::string> nearest_callers(const Finding& finding, const Trace* trace, StepTable& steps) {
  constexpr size_t kNamedCallers = 2;
  std::vector<std::string> names;
  if (finding.owner != kApplication || !finding.site) return names;
  const CallPath path(trace, steps);
  for (const CallStep* step : path.callers()) {
    if (is_made_by_compiler(step->frame->function)) continue;
    std::string& name = names.emplace_back(step->name);
    // Test frameworks number their functions, and what calls those says nothing.
    const auto caller = std::find(trace->frames.first(*trace->site + 1).end(), trace->frames.end(), *step->frame) + 1;
    const bool is_test = caller != trace->frames.end() && caller->role == Role::test;
    if (is_test) name.erase(std::max<size_t>(name.find_last_not_of("0123456789") + 1, 1));
    if (is_test || names.size() == kNamedCallers) break;
  }
  return names;
}

// Where another guess about wrappers would put a path's site.
Trace with_site_at(Trace trace, size_t site) {
  trace.site = site;
  for (size_t i = site; i < trace.frames.size(); ++i) {
    if (trace.frames.at(i).guessed) trace.frames[i].role = Role::application;
  }
  return trace;
}

bool matches(const Suppression& rule, const Finding& finding, const Stacks& stacks) {
  if (!applies_to(rule, finding)) return false;
  // Everything that a reset swept away shares that call, which says nothing about whose leak each is.
  if (finding.kind != Kind::leak && matches(stacks.released, rule.pattern)) return true;
  return matches(stacks.acquired, rule.pattern) || matches(stacks.offending, rule.pattern) ||
         matches(stacks.imported, rule.pattern) ||
         (finding.paths.empty() && finding.site && matches(*finding.site, rule.pattern));
}

// The first rule that hides a path.
class RuleFinder {
 public:
  RuleFinder(const std::vector<Suppression>& rules, const std::vector<Finding>& findings)
      : rules_(rules), index_(rules) {
    const IdIndex ids(findings);
    named_.reserve(rules.size());
    for (const Suppression& rule : rules) named_.push_back(ids.named_by(rule));
  }

  // The number of rules, if none does.
  size_t first_for(const Finding& finding, const Stacks& stacks) {
    first_ = rules_.size();
    if (index_.has_patterns()) try_patterns(finding, stacks);
    if (index_.knows_id(finding.id)) {
      try_id(finding.id, finding, leading_trace(stacks), [&](size_t rule) { return names(rule, finding); });
    }
    for (const Trace* trace : std::set{stacks.offending.get(), leading_trace(stacks)}) {
      if (trace != nullptr) try_other_sites(finding, *trace);
    }
    return first_;
  }

 private:
  [[nodiscard]] bool names(size_t rule, const Finding& finding) const {
    return std::ranges::count(named_[rule], &finding) > 0;
  }

  void try_rules(RuleIndex::Numbers rules, const auto& fits) {
    std::ranges::sort(rules);
    const auto end = std::unique(rules.begin(), std::ranges::lower_bound(rules, first_));
    if (const auto found = std::find_if(rules.begin(), end, fits); found != end) first_ = *found;
  }

  void try_patterns(const Finding& finding, const Stacks& stacks) {
    RuleIndex::Numbers rules;
    const auto add_frame = [&](const Frame& frame) {
      for (const std::string* text : {&frame.function, &frame.display_name, &frame.file, &frame.module})
        index_.add_by_text(*text, rules);
    };
    if (finding.site) add_frame(*finding.site);
    for (const StackKey& event : kEvents) {
      const TraceRef& trace = stacks.*event.trace;
      if (!trace) continue;
      for (const std::string* call : {&trace->call, &trace->driver_call}) index_.add_by_text(*call, rules);
      for (const Frame& frame : trace->frames) add_frame(frame);
    }
    try_rules(std::move(rules), [&](size_t rule) { return matches(rules_[rule], finding, stacks); });
  }

  void try_id(std::string_view id, const Finding& finding, const Trace* trace, const auto& fits) {
    RuleIndex::Numbers rules;
    index_.add_by_id(id, nearest_callers(finding, trace, steps_), rules);
    try_rules(std::move(rules), fits);
  }

  void try_other_sites(const Finding& finding, const Trace& trace) {
    for (size_t i = 0; i < trace.frames.size(); ++i) {
      if (trace.frames[i].place.empty()) continue;
      const std::string id = id_at(trace.frames[i].place, finding);
      if (!index_.knows_id(id)) continue;
      const Trace seen = with_site_at(trace, i);
      try_id(id, finding, &seen, [&](size_t rule) {
        return !names(rule, finding) && is_same_id(id, rules_[rule].id()) && applies_to(rules_[rule], finding);
      });
    }
  }

  const std::vector<Suppression>& rules_;
  RuleIndex index_;
  std::vector<Findings> named_;  // by rule
  StepTable steps_;
  size_t first_ = 0;
};

std::string rule_text(const Suppression& rule) {
  const std::string callers =
      rule.callers.empty() ? "" : fmt::format(" {}{}", kCallersStart, fmt::join(rule.callers, ","));
  return fmt::format("{}{}{}:{}{}", rule.kind ? name_of(*rule.kind) : "*", rule.resource ? "/" : "",
                     rule.resource ? name_of(*rule.resource) : "", rule.pattern, callers);
}

// None for *.
template <class Value>
std::optional<Value> read_choice(std::string_view written, std::string_view what, const SettingLine& line) {
  std::string name = lower_case(trim(written));
  std::ranges::replace(name, '_', '-');
  const std::optional<Value> value = from_name<Value>(name);
  if (value || name == "*") return value;
  if (what == "kind" && from_name<Resource>(name))
    line.reject(fmt::format("'{0}' is a resource; write a kind before it, as in leak/{0}", name));
  line.reject(fmt::format("unknown {} '{}'; use * or one of {}", what, name, fmt::join(Names<Value>::all, ", ")));
}

Suppression read_rule(const SettingLine& line) {
  const size_t colon = line.text.find(':');
  if (colon == std::string_view::npos) line.reject("expected KIND:PATTERN, such as leak:my_function, or a # comment");
  const std::string_view head = line.text.substr(0, colon);
  const size_t slash = head.find('/');
  Suppression rule{read_choice<Kind>(head.substr(0, slash), "kind", line), std::nullopt,
                   std::string(unquote(trim(line.text.substr(colon + 1)))), line.origin};
  if (slash != std::string_view::npos) rule.resource = read_choice<Resource>(head.substr(slash + 1), "resource", line);
  if (rule.pattern.empty()) line.reject("the pattern is empty; name a function, file or module, or write * for all");

  std::string packed = rule.pattern;
  std::erase_if(packed, [](char c) { return c == ' ' || c == '\t'; });
  const size_t callers = std::min(lower_case(packed).find(kCallersStart), packed.size());
  const std::string id = lower_case(packed.substr(0, callers));
  if (!has_id(id)) return rule;
  rule.pattern = id;
  for (size_t start = callers + kCallersStart.size(); start <= packed.size();) {
    const size_t end = std::min(packed.find(',', start), packed.size());
    if (end == start) line.reject("a function is missing after from=; name the callers, or remove that part for all");
    rule.callers.push_back(packed.substr(start, end - start));
    start = end + 1;
  }
  return rule;
}

// One line of ASCII, whatever the names hold.
std::string comment_on(const Finding& finding) {
  std::string text = headline(finding);
  if (const auto& site = finding.site) {
    Frame shown = *site;
    shown.file = file_name(site->file);
    text += " at " + format_frame(shown, "");
  }
  if (!finding.id_basis) text += " (this id is from gpuleak 0.1.0; for later runs, generate the rule from one of them)";
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return "# " + text;
}

}  // namespace

std::string_view Suppression::id() const {
  return has_id(pattern) ? std::string_view(pattern).substr(kIdStart.size()) : "";
}

std::vector<Suppression> parse_suppressions(std::string_view text, std::string_view file) {
  std::vector<Suppression> rules;
  for (const SettingLine& line : setting_lines(text, file)) rules.push_back(read_rule(line));
  return rules;
}

void suppress(Report& report, const std::vector<Suppression>& rules) {
  if (rules.empty()) return;
  const size_t first_use = report.suppressions.size();
  for (const Suppression& rule : rules) report.suppressions.push_back({rule_text(rule), rule.origin, 0, {}});

  RuleFinder finder(rules, report.findings);
  std::vector<Finding> left;
  for (Finding& finding : report.findings) {
    std::map<size_t, std::vector<Path>> by_rule;  // rules.size() for none
    for (Path& path : paths_of(finding)) by_rule[finder.first_for(finding, path.stacks)].push_back(std::move(path));
    // Each part gets its own.
    finding.paths.clear();
    finding.shares.clear();
    finding.tests.clear();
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
      "# Suppressions for gpuleak. A rule with an id hides that one finding, until its line is edited.\n"
      "# Remove its from= part to hide it from every caller.\n";
  Report lines;
  lines.findings = report.findings;
  lines.growing_lines = report.growing_lines;
  unfold_growth(lines);
  const IdIndex ids(lines.findings);
  std::set<std::string> written;
  StepTable steps;
  for (const Finding& finding : lines.findings) {
    const auto resource = finding.resource == Resource::unknown ? std::nullopt : std::optional(finding.resource);
    // Twins share the short id, which outlasts a change of reach.
    Suppression rule{finding.kind, resource, std::string(kIdStart) + finding.id.substr(0, kShortId), ""};
    if (ids.named_by(rule).empty()) rule.pattern = std::string(kIdStart) + finding.id;
    // An edited report can have any text for an id, which would be read as a pattern or as further rules.
    if (rule.id().empty()) continue;
    for (const Path& path : paths_of(finding)) {
      if (path.severity == Severity::note) continue;
      rule.callers = nearest_callers(finding, leading_trace(path.stacks), steps);
      if (written.insert(rule_text(rule)).second)
        text += fmt::format("\n{}\n{}\n", comment_on(finding), rule_text(rule));
    }
  }
  return text;
}

std::string rules_to_append(std::string_view existing, std::string_view generated) {
  if (existing.empty()) return std::string(generated);
  std::set<std::string> known;
  for (const Suppression& rule : parse_suppressions(existing, "")) known.insert(rule_text(rule));
  std::string text;
  // A blank line stands before each rule's comment.
  for (size_t at = generated.find("\n\n"); at != std::string_view::npos;) {
    const size_t next = generated.find("\n\n", at + 1);
    const std::string_view entry = generated.substr(at + 1, next == std::string_view::npos ? next : next - at);
    if (known.insert(rule_text(parse_suppressions(entry, "").at(0))).second) text += entry;
    at = next;
  }
  return text;
}

}  // namespace gpuleak::report
