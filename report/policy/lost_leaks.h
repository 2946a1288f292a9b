// --leaks lost: LeakSanitizer's policy.
#pragma once
#include "report/model/report.h"

namespace gpuleak::report {

// Makes a note of each leak that is still referenced, unless it grew, and says why any other could not be told.
void allow_referenced(Report& report);

}  // namespace gpuleak::report
