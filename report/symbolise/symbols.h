// All that analysis asks of binaries and sources. Tests answer from a table.
#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "report/format/process_record.h"
#include "report/symbolise/first_use.h"
#include "report/symbolise/source_calls.h"

namespace gpuleak::report {

struct Location {
  std::string function;
  std::string file;
  uint32_t line = 0;
  uint32_t function_line = 0;  // where the function starts; 0 if unknown
  std::string compiled_in{};   // the compiler's working directory, as it wrote it
  std::string display_name{};  // as a Frame's
};

// Where to look for a source file that is not at its path.
struct Surroundings {
  std::string binary;     // empty for a script
  std::string directory;  // the process's
};

// A line of a source file. All is empty if the file is not at hand.
struct Source {
  std::string text;  // cut short if it is long
  Statement statement;
  std::string path;    // where the file was found
  std::string folder;  // see folder_in_project
};

// The addresses to which calls would have returned, had they not been jumps. Innermost first.
using TailCalls = std::vector<uint64_t>;

// What its machine code tells of a call in a function without a symbol.
struct NamelessCode {
  std::string runtime_call;     // the public function of a static runtime that it lies in, if any
  bool calls_directly = false;  // the runtime calls the driver through a pointer
  bool only_forwards = false;   // as the overloads of cuda_runtime.h do, when not optimised
};

class Symbols {
 public:
  virtual ~Symbols() = default;

  // The call that returns to `address`, then each function that it was inlined into. Never empty.
  virtual std::vector<Location> locate(const record::Module& module, uint64_t address) = 0;
  // The function around that call, from the symbols alone.
  virtual Location function_at(const record::Module& module, uint64_t address) {
    return locate(module, address).back();
  }
  // Why nothing can be looked up in this module, with the remedy; empty if all is well.
  virtual std::string trouble(const record::Module& module) = 0;
  // Whether the module's constant data holds this text.
  virtual bool mentions(const record::Module& module, std::string_view text) = 0;
  // Tells the call that returns to `address` from its function's others, without lines. Empty if nothing does.
  virtual std::string call_number(const record::Module& module, uint64_t address) = 0;
  virtual Source source_at(const Location& location, const Surroundings& surroundings) = 0;

  // The rest only refine a stack. A `callee` is a function's lasting name.
  virtual SourceCall source_call(const Location& /*location*/, const Surroundings& /*surroundings*/,
                                 std::string_view /*callee*/) {
    return {};
  }
  // Why the debug information of the call that returns to `address` could not be read, with the remedy. Empty if it
  // was, or if there is none. It lives as long as this object.
  virtual std::string_view unread_debug(const record::Module& /*module*/, uint64_t /*address*/) { return {}; }
  // The text of a Python source that is no file.
  virtual void add_cell(const record::Cell& /*cell*/) {}
  virtual FirstUse first_use(const Location& /*python_line*/) { return {}; }
  // Those that led from the call that returns to `address` to `callee`, if there is just one way.
  virtual TailCalls tail_calls(const record::Module& /*module*/, uint64_t /*address*/, std::string_view /*callee*/) {
    return {};
  }
  // Each way in which an OpenMP region of the module ends in `callee`.
  virtual std::vector<TailCalls> region_ends(const record::Module& /*module*/, std::string_view /*callee*/) {
    return {};
  }
  virtual NamelessCode nameless_code(const record::Module& /*module*/, uint64_t /*address*/) { return {}; }
};

}  // namespace gpuleak::report
