// The commands, each in the file of its name.
#pragma once
#include <span>

#include "report/cli/arguments/request.h"

namespace gpuleak::cli {

// In the order in which they are shown.
std::span<const Command> all_commands();

int run_command(const Request& request);
int report_command(const Request& request);
int diff_command(const Request& request);
int top_command(const Request& request);
int doctor_command(const Request& request);
int memcheck_command(const Request& request);

}  // namespace gpuleak::cli
