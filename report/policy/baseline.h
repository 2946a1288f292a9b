// --baseline: an earlier report whose findings are accepted for now.
#pragma once
#include <string>

#include "report/model/report.h"

namespace gpuleak::report {

// Throws InputError.
Report read_baseline(const std::string& path);

// Moves the errors and warnings that are known and no larger from `findings` to `baselined`, and fills `fixed`.
// It undoes any baseline that was applied before.
void apply_baseline(Report& now, const Report& baseline, const std::string& name);

}  // namespace gpuleak::report
