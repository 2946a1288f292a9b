// What a command line asks for.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "report/cli/arguments/command.h"
#include "report/cli/io/load.h"
#include "report/cli/io/outputs.h"
#include "report/cli/launch/run_preloaded.h"
#include "report/cli/top/watch.h"

namespace gpuleak::cli {

struct MemcheckOptions {
  bool leak_check = true;
  int error_status = report::kStatusFindings;
  std::string log_file;  // expanded; empty for standard output
  std::string prefix = "=========";
  std::string save_file;
  std::string save_format = "json";
  std::string preloads;  // each with a comma after it
};

struct Request {
  const Command* command = nullptr;   // none if the parser has answered by itself, as to --help
  int status = report::kStatusClean;  // in that case

  std::vector<std::string> paths;
  AnalysisOptions analysis;
  std::string baseline;
  report::RenderOptions render;
  bool fail_on_given = false;
  Colour colour = Colour::automatic;
  OutputFlags outputs;
  RunOptions run;
  bool discards_clean = false;
  TopOptions top;
  MemcheckOptions memcheck;
  bool probe = false;
};

}  // namespace gpuleak::cli
