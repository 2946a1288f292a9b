// What to tell someone whose first word is no subcommand.
#pragma once
#include <span>
#include <string>
#include <vector>

#include "report/cli/arguments/command.h"

namespace gpuleak::cli {

// The mistake, and the command line that was probably meant. Empty if the words give no clue.
std::string guidance_for(std::span<const Command> commands, std::vector<std::string> words);

// For a word that can only have been meant as a subcommand.
std::string guidance_for_subcommand(std::span<const Command> commands, const std::string& word);

}  // namespace gpuleak::cli
