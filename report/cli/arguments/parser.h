// From the words of a command line to a request.
#pragma once
#include <span>
#include <string>
#include <vector>

#include "report/cli/arguments/request.h"

namespace gpuleak::cli {

// The words come after the program's name. It prints the help or the version where they ask for it. Throws InputError.
Request parse_command_line(std::span<const Command> commands, const std::vector<std::string>& given);

}  // namespace gpuleak::cli
