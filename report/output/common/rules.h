// What each kind of finding means, for formats that list their rules.
#pragma once
#include <string_view>

#include "report/model/report.h"

namespace gpuleak::report {

struct Rule {
  Severity severity;  // in the application's code
  std::string_view title;
  std::string_view meaning;
  std::string_view remedy;
};

Rule rule_for(Kind kind);

}  // namespace gpuleak::report
