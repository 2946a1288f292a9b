// What a function's text says of one of its calls. This is no parser: in doubt, the function may be a wrapper.
#pragma once
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "report/symbolise/source_text.h"

namespace gpuleak::report {

struct SourceCall {
  uint32_t index = 0;  // among the function's lines that name the callee
  uint32_t of = 0;     // 0 if this line does not name it
  bool uses_parameter = true;
  // False where what the call acquires stays in a local variable, or is one of several that the function sets up.
  bool may_hand_out = true;
};

// Of one file. It goes through a function once, however many calls that has.
class CallReader {
 public:
  // `line` is an index into the file's statements.
  SourceCall read(std::span<const Statement> statements, size_t line, std::string_view callee);

 private:
  struct Function {
    size_t first = 0;
    std::map<std::string, std::vector<size_t>> lines_by_word;  // in lower case
  };

  std::pair<const size_t, Function>& function_at(std::span<const Statement> statements, size_t line);

  std::map<size_t, Function> by_end_;
};

}  // namespace gpuleak::report
