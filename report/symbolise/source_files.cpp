#include "report/symbolise/source_files.h"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "report/symbolise/names.h"
#include "report/symbolise/project_folder.h"

namespace gpuleak::report {
namespace {

constexpr uintmax_t kLargestSource = 64 << 20;
constexpr size_t kLongestLine = 240;

bool is_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

std::vector<std::string> lines_in(std::istream&& stream) {
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) lines.push_back(line.erase(line.find_last_not_of(" \t\r") + 1));
  return lines;
}

std::vector<std::string> read_lines(const std::string& file) {
  std::error_code error;
  if (std::filesystem::file_size(file, error) > kLargestSource || error) return {};
  return lines_in(std::ifstream(file));
}

// Empty unless this is a build folder of CMake's, which may lie far from its sources.
std::string cmake_sources_of(const std::filesystem::path& folder) {
  constexpr std::string_view kSetting = "CMAKE_HOME_DIRECTORY:INTERNAL=";
  for (const std::string& line : read_lines(folder / "CMakeCache.txt")) {
    if (line.starts_with(kSetting)) return line.substr(kSetting.size());
  }
  return {};
}

// Where the folder that was mapped away may be, the likeliest first.
std::vector<std::filesystem::path> roots_for(const std::string& given, const Surroundings& surroundings) {
  std::vector<std::filesystem::path> roots;
  if (!given.empty()) roots.emplace_back(given);
  std::error_code ignored;
  for (std::filesystem::path folder :
       {std::filesystem::path(surroundings.binary).parent_path(), std::filesystem::path(surroundings.directory),
        std::filesystem::current_path(ignored)}) {
    if (folder.empty()) continue;
    roots.push_back(folder);
    while ((folder = folder.parent_path()).has_relative_path() && !is_home_or_scratch(folder)) roots.push_back(folder);
  }
  for (size_t i = 0, near = roots.size(); i < near; ++i) {
    if (std::string sources = cmake_sources_of(roots[i]); !sources.empty()) roots.emplace_back(std::move(sources));
  }
  return roots;
}

// Where the compiler really ran, given that the folder which it calls `mapped` is `root`. Empty if that is unknown.
std::filesystem::path real_compiler_folder(const std::filesystem::path& written, const std::filesystem::path& mapped,
                                           const std::filesystem::path& root) {
  if (written.empty()) return root;
  std::error_code ignored;
  const std::filesystem::path below = written.lexically_normal().lexically_relative(mapped);
  if (below.empty() || *below.begin() == "..") return std::filesystem::is_directory(written, ignored) ? written : "";
  // A relative name starts from the compiler's folder, and a mapped one from the folder that was mapped.
  const bool is_root = written.is_relative() && root.native().ends_with("/" + below.native());
  return is_root || !std::filesystem::is_directory(root / below, ignored) ? root : root / below;
}

// A file that is missing from a folder of this very tree was deleted, not mapped. A name that was mapped to ./main.cpp
// only seems to be in the compiler's folder.
bool was_deleted_from(const std::filesystem::path& root, const Location& location) {
  const std::filesystem::path folder = std::filesystem::path(location.file).parent_path();
  std::error_code ignored;
  return location.file.starts_with(root.native() + "/") && folder != location.compiled_in &&
         std::filesystem::is_directory(folder, ignored);
}

// Many projects have a src/main.cpp, so a guess has to fit what else is known of the line.
bool may_be_in(const Location& location, const Statement& statement, const std::vector<std::string>& lines) {
  const bool made_by_macro = statement.scope.empty() || statement.scope.ends_with(')');
  if (statement.code.empty()) return false;
  if (made_by_macro || is_made_by_compiler(location.function)) return true;
  const std::string name = lasting_name(location.function);
  return has_word(statement.scope, name) ||
         std::ranges::any_of(lines, [&](const std::string& line) { return has_word(line, name); });
}

}  // namespace

std::optional<SourceFiles::Found> SourceFiles::find(const Location& location, const Surroundings& surroundings) {
  const std::filesystem::path file = location.file;
  if (file.is_absolute() && is_file(file)) return Found{file, folder_in_project(file, location.compiled_in)};
  // Python names its files as they are.
  if (surroundings.binary.empty()) return std::nullopt;

  const auto [known, added] = roots_.try_emplace({surroundings.binary, surroundings.directory});
  if (added) known->second = roots_for(root_, surroundings);
  const std::vector<std::filesystem::path>& roots = known->second;
  std::filesystem::path mapped = file.is_absolute() ? "/" : ".";
  for (const std::filesystem::path& part : file.relative_path()) {
    const std::filesystem::path rest = file.lexically_relative(mapped);
    for (const std::filesystem::path& root : roots) {
      const std::filesystem::path path = (root / rest).lexically_normal();
      if (!is_file(path) || was_deleted_from(root, location)) continue;
      return Found{path, folder_in_project(path, real_compiler_folder(location.compiled_in, mapped, root)),
                   rest != file};
    }
    mapped = (mapped / part).lexically_normal();
  }
  return std::nullopt;
}

const SourceFiles::Text& SourceFiles::text_of(const std::string& path) {
  const auto [entry, added] = texts_.try_emplace(path);
  Text& text = entry->second;
  if (added) {
    text.lines = read_lines(path);
    text.statements = read_statements(text.lines, path);
  }
  return text;
}

Source SourceFiles::at(const Location& location, const Surroundings& surroundings) {
  const auto [entry, added] =
      found_.try_emplace({location.file, location.compiled_in, surroundings.binary, surroundings.directory});
  std::optional<Found>& found = entry->second;
  if (added) found = find(location, surroundings);
  if (!found) return {};
  const Text& text = text_of(found->path);
  if (location.line < 1 || location.line > text.lines.size()) return {};
  const std::string& line = text.lines[location.line - 1];
  const Statement& statement = text.statements[location.line - 1];
  if (found->guessed && !may_be_in(location, statement, text.lines)) return {};
  return {line.size() > kLongestLine ? line.substr(0, kLongestLine) + "..." : line, statement, found->path,
          found->folder};
}

FirstUse SourceFiles::first_use_at(const Location& python_line) {
  const std::string path = at(python_line, {}).path;
  if (path.empty()) return {};
  const auto [known, added] = first_uses_.try_emplace({path, python_line.line});
  if (added) known->second = read_first_use(std::span(text_of(path).lines).first(python_line.line));
  return known->second;
}

void SourceFiles::add_cell(const record::Cell& cell) {
  std::optional<Found>& found = found_[{cell.file, "", "", ""}];
  if (found) return;
  found = {cell.file, ""};
  Text& text = texts_[cell.file];
  text.lines = lines_in(std::istringstream(cell.text));
  text.statements = read_statements(text.lines, "cell.py");
}

SourceCall SourceFiles::call_at(const Location& location, const Surroundings& surroundings, std::string_view callee) {
  const std::string path = at(location, surroundings).path;
  return path.empty() ? SourceCall() : call_readers_[path].read(text_of(path).statements, location.line - 1, callee);
}

}  // namespace gpuleak::report
