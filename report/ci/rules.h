// What each kind of finding means, for formats that list their rules.
#pragma once
#include <string_view>

#include "report/analyse/report.h"

namespace gpuleak::ci {

struct Rule {
  report::Severity severity;  // in the application's code
  std::string_view title;
  std::string_view meaning;
  std::string_view remedy;
};

Rule rule_for(Kind kind);

}  // namespace gpuleak::ci
