// KIND:PATTERN rules, in LeakSanitizer's style, which may also name a resource or one finding's id.
#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/model/report.h"

namespace gpuleak::report {

struct Suppression {
  std::optional<Kind> kind;          // none for *
  std::optional<Resource> resource;  // none for any
  std::string pattern;
  std::string origin;                  // FILE:LINE
  std::vector<std::string> callers{};  // with an id: the nearest, of the paths that it hides; empty for all

  // Empty if it has an ordinary pattern.
  [[nodiscard]] std::string_view id() const;
};

// Throws InputError.
std::vector<Suppression> parse_suppressions(std::string_view text, std::string_view file);

// Moves what they match from `findings` to `suppressed`: of a finding with several paths, only the paths that match.
void suppress(Report& report, const std::vector<Suppression>& rules);

// A file with a rule for each error and warning of the report, which hides that finding alone, from its present
// callers.
std::string generate_suppressions(const Report& report);

// What a file that holds `existing` lacks of a generated one, with the comments that go with it.
std::string rules_to_append(std::string_view existing, std::string_view generated);

}  // namespace gpuleak::report
