// Lines and inlined calls from DWARF. libdw's own look-ups scan a whole unit for each address and need .debug_aranges,
// which Clang does not write, so the ranges are indexed here, a unit at a time as they are needed.
#pragma once
#include <elfutils/libdw.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "report/symbolise/symbols.h"

namespace gpuleak::report {

// Address ranges that nest or are disjoint, each with a number.
class RangeIndex {
 public:
  void add(Dwarf_Die& die, size_t value);
  void seal();
  [[nodiscard]] std::optional<size_t> innermost(uint64_t address) const;

 private:
  struct Range {
    uint64_t low;
    uint64_t high;
    size_t value;
    std::optional<size_t> enclosing;
  };
  std::vector<Range> ranges_;
};

class DwarfIndex {
 public:
  explicit DwarfIndex(Elf* elf);

  [[nodiscard]] bool empty() const { return units_.empty(); }
  // Innermost first; empty if the address has no line. `symbol` is that of the enclosing function, if known.
  std::vector<Location> locate(uint64_t address, std::string_view symbol);

 private:
  struct Function {
    Dwarf_Die die;
    std::optional<size_t> inlined_into;
  };
  struct Unit {
    Dwarf_Die lines;  // with split DWARF, the skeleton
    Dwarf_Die tree;
    bool indexed = false;
    std::vector<Function> functions;
    RangeIndex ranges;
  };

  static void index_functions(Unit& unit);

  std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_;
  std::vector<Unit> units_;
  RangeIndex unit_ranges_;
};

}  // namespace gpuleak::report
