// From a report to an exit status.
#pragma once
#include <cstdint>

#include "report/model/report.h"

namespace gpuleak::report {

constexpr int kStatusClean = 0;
constexpr int kStatusNoVerdict = 2;  // bad usage, or evidence that is missing, unreadable or incomplete
constexpr int kStatusFindings = 23;

enum class FailOn : uint8_t { error, warning, never };

// A run in which no process used CUDA proves nothing: that is a problem, unless it is allowed.
void require_cuda(Report& report, bool allow_none);

// --fail-on never only spares the exit status: errors are still shown as failures.
bool counts_as_failure(const Finding& finding, FailOn fail_on);

int exit_status(const Report& report, FailOn fail_on);

}  // namespace gpuleak::report
