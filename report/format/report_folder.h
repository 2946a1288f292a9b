// Making a report folder, for the command and the preload alike.
#pragma once
#include <string>

namespace gpuleak {

constexpr const char* kIgnoreFile = ".gitignore";

// As mkdir, for its user alone. A folder that this makes ignores itself in git; one that exists is not touched.
// On failure errno says why.
bool make_report_folder(const std::string& path);

}  // namespace gpuleak
