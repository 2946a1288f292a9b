// Symbols from the binaries and sources on this machine.
#pragma once
#include <memory>
#include <string>
#include <vector>

#include "report/symbolise/symbols.h"

namespace gpuleak::report {

// `debug_folders` are searched for separate debug files before /usr/lib/debug.
std::unique_ptr<Symbols> open_file_symbols(std::vector<std::string> debug_folders);

}  // namespace gpuleak::report
