// Lines and inlined calls from DWARF. libdw's own look-ups scan a whole unit for each address and need .debug_aranges,
// which Clang does not write, so the ranges are indexed here, a unit at a time as they are needed.
#pragma once
#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <unordered_map>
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
  // It may be null, and must outlive this.
  explicit DwarfIndex(Dwarf* dwarf);

  [[nodiscard]] bool empty() const { return units_.empty(); }
  // Innermost first; empty if the address has no line. `symbol` is that of the enclosing function, if known.
  std::vector<Location> locate(uint64_t address, std::string_view symbol);
  // Whether its functions are in a .dwo or .dwp file that was not read. It has a line even so.
  [[nodiscard]] bool lacks_split_part(uint64_t address) const;

  // A call whose callee the compiler knew.
  struct Call {
    uint64_t return_address = 0;
    std::string callee;
    std::string symbol;
    uint64_t target = 0;  // inside the callee; 0 if another unit has it
  };
  std::optional<Call> call_at(uint64_t return_address);
  // Of the function around an address.
  std::vector<Call> tail_calls_of(uint64_t address);

 private:
  struct Function {
    Dwarf_Die die;
    std::optional<size_t> inlined_into;
    std::vector<uint64_t> tail_calls{};  // by return address; those of inlined functions are their host's
  };
  struct Unit {
    Dwarf_Die lines;  // with split DWARF, the skeleton
    Dwarf_Die tree;
    bool lacks_split_part = false;
    bool indexed = false;
    std::vector<Function> functions;
    RangeIndex ranges;
    std::unordered_map<uint64_t, Dwarf_Die> callees;     // by return address
    std::unordered_multimap<void*, size_t> definitions;  // into `functions`, by each DIE that stands for one

    [[nodiscard]] size_t host_of(size_t function) const;
  };

  static void index_functions(Unit& unit);
  static void index_call(Unit& unit, Dwarf_Die& site, size_t function);
  static Call describe_call(Unit& unit, uint64_t return_address);
  // Indexed; null if no unit has the address.
  Unit* unit_at(uint64_t address);

  std::vector<Unit> units_;
  RangeIndex unit_ranges_;
};

}  // namespace gpuleak::report
