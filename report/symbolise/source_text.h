// What a source file's own text says about each line. It is the same for every compiler, flag and run, so ids rest on
// it.
#pragma once
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpuleak::report {

struct Statement {
  std::string code;         // without white space and comments
  std::string scope;        // the definitions around the line's start: "solver::Grid::resize" or "TEST(Grid,Grows)"
  uint32_t repeats = 0;     // how many earlier lines have the same code, scope and heading
  std::string heading{};    // of its function, with the parameters
  bool overloaded = false;  // another overload has the same line, so only the heading tells them apart
  // The code and the heading with their white space, for finding names in them.
  std::string words{};
  std::string heading_words{};
};

// One for each line. The file's name tells the language. This is no parser, and a scope may be misread; but no two
// lines of a file ever get the same statement.
std::vector<Statement> read_statements(std::span<const std::string> lines, std::string_view file);

// Statement::code, of a line that is known alone.
std::string code_of(std::string_view line, std::string_view file);

// Whether the name stands in the text as a whole word, in any letter case.
bool has_word(std::string_view text, std::string_view name);

}  // namespace gpuleak::report
