#include "report/policy/suppressions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "report/format/setting_lines.h"
#include "report/format/text_tools.h"
#include "report/merge/finding_ids.h"
#include "report/model/findings.h"
#include "report/model/growth_groups.h"
#include "report/model/phrases.h"
#include "report/model/wording.h"
#include "report/policy/call_paths.h"
#include "report/symbolise/names.h"

namespace gpuleak::report {
namespace {

constexpr std::string_view kIdStart = "id=";
constexpr std::string_view kCallersStart = "from=";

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
                   (!trace->driver_call.empty() && contains_pattern(trace->driver_call, pattern)) ||
                   std::ranges::any_of(trace->frames, [&](const Frame& f) { return matches(f, pattern); }));
}

bool has_id(std::string_view pattern) {
  if (!pattern.starts_with(kIdStart)) return false;
  pattern.remove_prefix(kIdStart.size());
  return pattern.size() >= kShortId && pattern.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

// Empty if the rule has an ordinary pattern.
std::string_view id_in(const Suppression& rule) {
  return has_id(rule.pattern) ? std::string_view(rule.pattern).substr(kIdStart.size()) : "";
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
    for (auto [at, last] = by_start_.equal_range(id_in(rule).substr(0, kShortId)); at != last; ++at) {
      if (is_same_id(at->second->id, id_in(rule)) && applies_to(rule, *at->second)) fitting.push_back(at->second);
    }
    const auto is_other = [&](const Finding* one) { return one != fitting[0] && !are_twins(*one, *fitting[0]); };
    return std::ranges::any_of(fitting, is_other) ? Findings() : fitting;
  }

 private:
  std::multimap<std::string, const Finding*, std::less<>> by_start_;
};

// The site may lie in a wrapper that was not recognised, so a rule also names the functions that call it.
std::vector<std::string> nearest_callers(const Finding& finding, const Trace* trace) {
  constexpr size_t kNamedCallers = 2;
  std::vector<std::string> names;
  if (finding.owner != kApplication || !finding.site) return names;
  for (const Frame* frame : CallPath(trace, {}).callers()) {
    if (is_made_by_compiler(frame->function)) continue;
    std::string& name = names.emplace_back(lasting_name(frame->function));
    // Test frameworks number their functions, and what calls those says nothing.
    const bool is_test = frame != &trace->frames.back() && frame[1].role == Role::test;
    if (is_test) name.erase(name.find_last_not_of("0123456789") + 1);
    if (is_test || names.size() == kNamedCallers) break;
  }
  return names;
}

// As far as both go, since a worker thread's stack ends sooner.
bool has_callers(const Suppression& rule, const Finding& finding, const Trace* trace) {
  if (rule.callers.empty()) return true;
  const std::vector<std::string> callers = nearest_callers(finding, trace);
  const auto [in_rule, in_path] = std::ranges::mismatch(rule.callers, callers);
  return in_rule == rule.callers.end() || in_path == callers.end();
}

// Where another guess about wrappers would put a path's site, and the id that the finding would then have.
struct OtherSite {
  const Trace* trace;
  size_t frame;
  std::string id;

  [[nodiscard]] bool is_named_by(const Suppression& rule, const Finding& finding) const {
    if (!is_same_id(id, id_in(rule)) || !applies_to(rule, finding)) return false;
    Trace seen = *trace;
    seen.site = frame;
    for (Frame& outer : std::span(seen.frames).subspan(frame)) {
      if (outer.guessed) outer.role = Role::application;
    }
    return has_callers(rule, finding, &seen);
  }
};

std::vector<OtherSite> other_sites(const Finding& finding, const Stacks& stacks) {
  std::vector<OtherSite> sites;
  for (const Trace* trace : std::set{stacks.offending.get(), leading_trace(stacks)}) {
    for (size_t i = 0; trace != nullptr && i < trace->frames.size(); ++i) {
      if (!trace->frames[i].place.empty()) sites.push_back({trace, i, id_at(trace->frames[i].place, finding)});
    }
  }
  return sites;
}

bool matches(const Suppression& rule, const Finding& finding, const Stacks& stacks) {
  if (!applies_to(rule, finding)) return false;
  // Everything that a reset swept away shares that call, which says nothing about whose leak each is.
  if (finding.kind != Kind::leak && matches(stacks.released, rule.pattern)) return true;
  return matches(stacks.acquired, rule.pattern) || matches(stacks.offending, rule.pattern) ||
         matches(stacks.imported, rule.pattern) ||
         (finding.paths.empty() && finding.site && matches(*finding.site, rule.pattern));
}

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

std::vector<Suppression> parse_suppressions(std::string_view text, std::string_view file) {
  std::vector<Suppression> rules;
  for (const SettingLine& line : setting_lines(text, file)) rules.push_back(read_rule(line));
  return rules;
}

void suppress(Report& report, const std::vector<Suppression>& rules) {
  if (rules.empty()) return;
  const size_t first_use = report.suppressions.size();
  for (const Suppression& rule : rules) report.suppressions.push_back({rule_text(rule), rule.origin, 0, {}});

  const IdIndex ids(report.findings);
  std::vector<Findings> named;
  named.reserve(rules.size());
  for (const Suppression& rule : rules) named.push_back(ids.named_by(rule));
  std::vector<Finding> left;
  for (Finding& finding : report.findings) {
    std::map<size_t, std::vector<Path>> by_rule;  // rules.size() for none
    for (Path& path : paths_of(finding)) {
      const std::vector<OtherSite> others = other_sites(finding, path.stacks);
      const auto rule = std::ranges::find_if(rules, [&](const Suppression& r) {
        if (!has_id(r.pattern)) return matches(r, finding, path.stacks);
        if (std::ranges::count(named[&r - rules.data()], &finding) > 0)
          return has_callers(r, finding, leading_trace(path.stacks));
        return std::ranges::any_of(others, [&](const OtherSite& other) { return other.is_named_by(r, finding); });
      });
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
      "# Suppressions for gpuleak. A rule with an id hides that one finding, until its line is edited.\n"
      "# Remove its from= part to hide it from every caller.\n";
  Report lines;
  lines.findings = report.findings;
  lines.growing_lines = report.growing_lines;
  unfold_growth(lines);
  const IdIndex ids(lines.findings);
  std::set<std::string> written;
  for (const Finding& finding : lines.findings) {
    const auto resource = finding.resource == Resource::unknown ? std::nullopt : std::optional(finding.resource);
    // Twins share the short id, which outlasts a change of reach.
    Suppression rule{finding.kind, resource, std::string(kIdStart) + finding.id.substr(0, kShortId), ""};
    if (ids.named_by(rule).empty()) rule.pattern = std::string(kIdStart) + finding.id;
    for (const Path& path : paths_of(finding)) {
      if (path.severity == Severity::note) continue;
      rule.callers = nearest_callers(finding, leading_trace(path.stacks));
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
