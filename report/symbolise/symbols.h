// All that analysis asks of binaries and sources. Tests answer from a table.
#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "report/format/process_record.h"

namespace gpuleak::report {

struct Location {
  std::string function;
  std::string file;
  uint32_t line = 0;
};

class Symbols {
 public:
  virtual ~Symbols() = default;

  // The call that returns to `address`, then each function that it was inlined into. Never empty.
  virtual std::vector<Location> locate(const record::Module& module, uint64_t address) = 0;
  // Why nothing can be looked up in this module, with the remedy; empty if all is well.
  virtual std::string trouble(const record::Module& module) = 0;
  // Whether the module's constant data holds this text.
  virtual bool mentions(const record::Module& module, std::string_view text) = 0;
  // Empty if the file is not at hand.
  virtual std::string source_line(const std::string& file, uint32_t line) = 0;
};

}  // namespace gpuleak::report
