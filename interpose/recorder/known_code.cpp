#include "interpose/recorder/known_code.h"

#include <fnmatch.h>

#include <algorithm>

#include "builtin_libraries.h"

namespace gpuleak::recorder {
namespace {

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view piece = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(piece.size() + 1, text.size()));
  return piece;
}

bool matches(const std::string& pattern, const std::string& path) {
  const auto fits = [&](const std::string& text) { return fnmatch(pattern.c_str(), text.c_str(), 0) == 0; };
  if (pattern.find('/') != std::string::npos) return fits(path);
  const std::string name = path.substr(path.rfind('/') + 1);
  // Wheels put a hash after a library's name.
  return fits(name) || fits(name.substr(0, name.find(".so"))) || fits(name.substr(0, name.find('-')));
}

}  // namespace

KnownCode::KnownCode() {
  Author author = Author::library;
  for (std::string_view text = report::kBuiltinLibraries; !text.empty();) {
    std::string_view line = take_until(text, '\n');
    const std::string_view key = take_until(line, ' ');
    if (key.starts_with('[')) author = Author::library;
    if (key == "role") author = Author::nobody;
    if (key != "module" && key != "source") continue;
    for (take_until(line, ' '); !line.empty();) {
      (key == "module" ? modules_ : sources_).push_back({std::string(take_until(line, ' ')), author});
    }
  }
}

KnownCode::Author KnownCode::author_of(const std::string& path, const std::vector<Pattern>& patterns) {
  const auto [known, is_new] = authors_.try_emplace(path, Author::application);
  if (!is_new) return known->second;
  const auto match =
      std::ranges::find_if(patterns, [&](const Pattern& pattern) { return matches(pattern.text, path); });
  if (match != patterns.end()) known->second = match->author;
  return known->second;
}

bool KnownCode::made_by_library(const record::Process& process, record::StackIndex stack) {
  for (const record::Frame& frame : process.stacks[stack].frames) {
    if (frame.module < 0) continue;
    const Author author = author_of(process.modules[static_cast<size_t>(frame.module)].path, modules_);
    if (author != Author::nobody) return author == Author::library;
  }
  for (const record::PythonFrame& frame : process.stacks[stack].python) {
    const Author author = author_of(frame.file, sources_);
    if (author != Author::nobody) return author == Author::library;
  }
  return false;
}

}  // namespace gpuleak::recorder
