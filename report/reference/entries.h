// What the docs and the man page both say of an option or a variable, in Markdown.
#pragma once
#include <string>
#include <string_view>

#include "report/cli/arguments/options.h"
#include "report/format/variables.h"

namespace gpuleak::reference {

bool is_listed(const cli::Option& option);
std::string heading_of(const cli::Option& option);
std::string effect_of(const cli::Option& option);
std::string heading_of(const variable::Variable& variable);

// Joined by a full stop. The second may be empty.
std::string sentences(std::string_view first, std::string_view second);
std::string replaced(std::string text, char character, std::string_view with);

}  // namespace gpuleak::reference
