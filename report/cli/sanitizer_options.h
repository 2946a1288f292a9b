// compute-sanitizer's command line.
#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "report/cli/load.h"
#include "report/policy/gate.h"

namespace gpuleak::cli {

struct SanitizerOptions {
  bool help = false;
  bool leak_check = true;
  int error_status = report::kStatusFindings;
  report::FailOn fail_on = report::FailOn::error;
  std::string log_file;  // expanded; empty for standard output
  std::string prefix = "=========";
  std::string baseline;
  AnalysisOptions analysis;
  std::vector<std::string> command;
};

bool is_sanitizer_flag(std::string_view argument);

// Throws InputError.
SanitizerOptions parse_sanitizer_options(const std::vector<std::string>& arguments);

std::string sanitizer_help();

}  // namespace gpuleak::cli
