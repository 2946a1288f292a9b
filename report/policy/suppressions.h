// KIND:PATTERN rules, in LeakSanitizer's style.
#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/model/report.h"

namespace gpuleak::report {

struct Suppression {
  std::optional<Kind> kind;  // none for *
  std::string pattern;
  std::string origin;  // FILE:LINE
};

// Throws InputError.
std::vector<Suppression> parse_suppressions(std::string_view text, std::string_view file);

// Moves what they match from `findings` to `suppressed`: of a finding with several paths, only the paths that match.
void suppress(Report& report, const std::vector<Suppression>& rules);

// A file that suppresses each error and warning of the report, as narrowly as its names allow.
std::string generate_suppressions(const Report& report);

}  // namespace gpuleak::report
