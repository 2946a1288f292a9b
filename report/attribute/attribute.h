// From a stack whose frames each have a role: whose call it was, at which line, under which name and in which phase.
#pragma once
#include <string_view>
#include <vector>

#include "report/format/known_libraries.h"
#include "report/model/report.h"

namespace gpuleak::report {

// `hooked` is the function that the recorder saw called.
Trace attribute(std::string_view hooked, std::vector<Frame> frames, const KnownLibraries& libraries);

// A library's function as its callers spell it, not as its profiling alias or with a version.
std::string_view public_name(std::string_view function);

Phase phase_of(const Trace& trace);

// Whether the runtime made this call on a context or module for its own ends, or stripped code hides who did.
bool may_be_runtimes_own(const Trace& trace);

// Whether it has no site because a function of the user's ended in the call.
bool ends_in_tail_call(const Trace& trace, const KnownLibraries& libraries);

// Puts Python frames where the interpreter ran them, and drops the interpreter's own.
struct PythonCall {
  Frame frame;
  bool entry = false;
};
std::vector<Frame> merge_python(std::vector<Frame> native, std::vector<PythonCall> python);

}  // namespace gpuleak::report
