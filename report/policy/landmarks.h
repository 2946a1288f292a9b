// What a finished report shows of the program's lines. It serves where ids alone cannot compare two reports.
#pragma once
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "report/model/report.h"

namespace gpuleak::report {

// How much is known of a site.
enum class Precision : uint8_t { none, address, function, line, text };

struct Mark {
  Precision precision = Precision::none;
  std::string module;   // without its folder and version
  std::string unit;     // the source file's name; without one, the module's and the function's
  std::string by_call;  // the unit, the function and the call
  std::string by_text;  // the same with the line's code, if that is known, in the call's place
  std::string file;     // the path of the source, or else of the module
  std::vector<uint64_t> position;

  [[nodiscard]] bool has_line() const { return precision >= Precision::line; }
};

// Statement::code of a frame's line, as far as a saved report keeps it.
std::string stored_code(const Frame& frame);

Mark mark_of(const Finding& finding);

class Landmarks {
 public:
  explicit Landmarks(const Report& report);

  struct Rank {
    size_t index = 0;
    size_t of = 0;
  };
  // Among the like places of its file that the report shows, faulty or not. The mark is of one of its findings.
  [[nodiscard]] Rank rank(const Mark& mark, bool by_text) const;
  // How many parts of its path, from the end, tell its file from the others that have the same line.
  [[nodiscard]] size_t telling_parts(const Mark& mark) const;

  // Whether code that had this mark in `other` seems to have been built here with more or less debug information.
  [[nodiscard]] bool shows_otherwise(const Mark& mark, const Landmarks& other) const;

 private:
  using Positions = std::vector<std::vector<uint64_t>>;                    // sorted
  using Places = std::map<std::string, std::map<std::string, Positions>>;  // by name, then by file

  void add(const Mark& mark);

  Places by_call_;
  Places by_text_;
  std::map<std::string, Mark> units_;  // one mark for each
  std::set<std::string> modules_;
};

}  // namespace gpuleak::report
