// Whole files in and out, with errors that name the file and the cause.
#pragma once
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace gpuleak::cli {

// Also reads a pipe, such as <(command). Throws InputError.
std::string read_file(const std::filesystem::path& path, uint64_t limit);

// Makes missing folders. A new file is private to its user, as a report holds source lines. Throws InputError.
void write_file(const std::filesystem::path& path, std::string_view text);

}  // namespace gpuleak::cli
