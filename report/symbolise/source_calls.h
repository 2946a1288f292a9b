// What a function's text says of one of its calls. This is no parser: in doubt, the function may be a wrapper.
#pragma once
#include <span>
#include <string_view>

#include "report/symbolise/source_text.h"

namespace gpuleak::report {

struct SourceCall {
  uint32_t index = 0;  // among the function's lines that name the callee
  uint32_t of = 0;     // 0 if this line does not name it
  bool uses_parameter = true;
  // False where what the call acquires stays in a local variable, or is one of several that the function sets up.
  bool may_hand_out = true;
};

// `line` is an index into a file's statements.
SourceCall read_call(std::span<const Statement> statements, size_t line, std::string_view callee);

}  // namespace gpuleak::report
