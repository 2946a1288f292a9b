// What each subcommand does once its arguments are known. Each gives the exit status, or throws InputError.
#pragma once
#include <string>
#include <vector>

#include "report/cli/load.h"
#include "report/cli/outputs.h"
#include "report/cli/run.h"
#include "report/cli/top/top.h"

namespace gpuleak::cli {

struct Request {
  std::vector<std::string> paths;
  AnalysisOptions analysis;
  std::string baseline;
  Presentation presentation;
  RunOptions run;
  TopOptions top;
};

int report_command(const Request& request);
int run_command(const Request& request);
int diff_command(const Request& request);
int top_command(const Request& request);

}  // namespace gpuleak::cli
