// What the environment asked for when the process started. A program may change its variables and directory later.
#pragma once
#include <string>

#include "report/format/launcher.h"
#include "report/format/variables.h"

namespace gpuleak::recorder {

struct Options {
  std::string folder;  // absolute
  bool folder_is_automatic = false;
  std::string ledger_folder;
  std::string temporary_folder;
  std::string run_id;
  std::string run_socket;
  // These two are as typed, so that only a process that needs one complains of it.
  std::string search_ms;
  std::string stacks;
  bool started_by_run = false;
  bool pools = false;
  bool tensors = false;  // also with `pools`
  bool patch = true;
  bool order = true;
  bool follow = false;
  bool quiet = false;
  bool libunwind = true;
  Launch launch;
};

// The first call reads the environment.
const Options& options();

// Nothing if it is not set, or is no whole number, which is then said. `example` is a value that would do.
std::optional<uint32_t> chosen_limit(const variable::Variable& variable, const std::string& typed, uint32_t example);

// Of a switch's value.
bool means_off(const char* value);

// Only while there is one thread.
void set_variable(const char* name, const std::string& value);
// Lets the programs that this one starts share its folders, wherever they start. Only while there is one thread.
void export_folders();
// True once for each rank: its children, which inherit its variables, get false. Only while there is one thread.
bool claim_rank();

}  // namespace gpuleak::recorder
