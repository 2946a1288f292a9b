// Finds and reads the sources that debug information names, also where -ffile-prefix-map has rewritten their paths.
#pragma once
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "report/symbolise/symbols.h"

namespace gpuleak::report {

class SourceFiles {
 public:
  // `root` is searched first, unless it is empty.
  explicit SourceFiles(std::string root) : root_(std::move(root)) {}

  Source at(const Location& location, const Surroundings& surroundings);
  SourceCall call_at(const Location& location, const Surroundings& surroundings, std::string_view callee);
  FirstUse first_use_at(const Location& python_line);
  void add_cell(const record::Cell& cell);

 private:
  struct Text {
    std::vector<std::string> lines;
    std::vector<Statement> statements;
  };
  struct Found {
    std::string path;
    std::string folder;
    bool guessed = false;  // only the end of its path is the one that the compiler wrote
  };

  std::optional<Found> find(const Location& location, const Surroundings& surroundings);
  const Text& text_of(const std::string& path);

  std::string root_;
  std::map<std::pair<std::string, std::string>, std::vector<std::filesystem::path>> roots_;  // by surroundings
  // By file, compiler's folder, binary and working directory.
  std::map<std::tuple<std::string, std::string, std::string, std::string>, std::optional<Found>> found_;
  std::map<std::string, Text> texts_;
  std::map<std::string, CallReader> call_readers_;
  std::map<std::pair<std::string, uint32_t>, FirstUse> first_uses_;
};

}  // namespace gpuleak::report
