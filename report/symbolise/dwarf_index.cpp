#include "report/symbolise/dwarf_index.h"

#include <dwarf.h>

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "report/symbolise/display_names.h"
#include "report/symbolise/names.h"
#include "report/system/memory.h"

namespace gpuleak::report {
namespace {

const char* text_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
}

Dwarf_Word number_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  return dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &value) == 0 ? value : 0;
}

std::optional<Dwarf_Die> die_of(Dwarf_Die& die, std::initializer_list<unsigned> names) {
  for (const unsigned name : names) {
    Dwarf_Attribute attribute;
    if (Dwarf_Die found; dwarf_formref_die(dwarf_attr(&die, name, &attribute), &found) != nullptr) return found;
  }
  return std::nullopt;
}

Dwarf_Addr address_in(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Addr address = 0;
  return dwarf_formaddr(dwarf_attr(&die, name, &attribute), &address) == 0 ? address : 0;
}

std::string full_path(Dwarf_Die& unit, const char* file) {
  if (file == nullptr) return {};
  const char* folder = text_of(unit, DW_AT_comp_dir);
  // A relative folder comes from -ffile-prefix-map, and libdw has applied it already.
  const std::filesystem::path base = folder != nullptr && folder[0] == '/' ? folder : "";
  return (base / file).lexically_normal();
}

std::string call_file(Dwarf_Die& unit, Dwarf_Die& inlined) {
  Dwarf_Files* files = nullptr;
  if (dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return {};
  return full_path(unit, dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), nullptr, nullptr));
}

bool has_parameters(Dwarf_Die& function) {
  Dwarf_Die child;
  for (int end = dwarf_child(&function, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    const bool declared = dwarf_hasattr_integrate(&child, DW_AT_artificial) == 0;
    if (dwarf_tag(&child) == DW_TAG_formal_parameter && declared) return true;
  }
  return false;
}

bool is_cpp(Dwarf_Die& unit) {
  const int language = dwarf_srclang(&unit);
  return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

const char* linkage_name(Dwarf_Die& function) {
  const char* linkage = text_of(function, DW_AT_linkage_name);
  return linkage != nullptr ? linkage : text_of(function, DW_AT_MIPS_linkage_name);
}

std::string function_name(Dwarf_Die& unit, Dwarf_Die& function, std::string_view symbol) {
  const char* linkage = linkage_name(function);
  if (linkage != nullptr && std::string_view(linkage).starts_with("_Z")) return readable_name(linkage);
  const char* plain = text_of(function, DW_AT_name);
  if (plain == nullptr || symbol.starts_with("_Z")) return readable_name(symbol);
  // GCC gives C++ functions with internal linkage no mangled name.
  if (!is_cpp(unit) || dwarf_hasattr_integrate(&function, DW_AT_external) != 0) return plain;
  return std::string(plain) + (has_parameters(function) ? "(...)" : "()");
}

}  // namespace

void RangeIndex::add(Dwarf_Die& die, size_t value) {
  Dwarf_Addr base = 0;
  Dwarf_Addr low = 0;
  Dwarf_Addr high = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &low, &high)) > 0;) {
    // The linker leaves discarded functions at address 0.
    if (low != 0 && low < high) ranges_.push_back({low, high, value, std::nullopt});
  }
}

void RangeIndex::seal() {
  std::ranges::sort(ranges_, [](const Range& a, const Range& b) {
    return std::tie(a.low, b.high, a.value) < std::tie(b.low, a.high, b.value);
  });
  std::vector<size_t> open;
  for (size_t i = 0; i < ranges_.size(); ++i) {
    while (!open.empty() && ranges_[open.back()].high <= ranges_[i].low) open.pop_back();
    if (!open.empty()) ranges_[i].enclosing = open.back();
    open.push_back(i);
  }
}

std::optional<size_t> RangeIndex::innermost(uint64_t address) const {
  const auto after = std::ranges::upper_bound(ranges_, address, {}, &Range::low);
  if (after == ranges_.begin()) return std::nullopt;
  const Range* range = &*std::prev(after);
  while (address >= range->high) {
    if (!range->enclosing) return std::nullopt;
    range = &ranges_[*range->enclosing];
  }
  return range->value;
}

DwarfIndex::DwarfIndex(Dwarf* dwarf) {
  if (dwarf == nullptr) return;
  dwarf_new_oom_handler(dwarf, out_of_memory);
  Dwarf_CU* cursor = nullptr;
  uint8_t type = 0;
  Dwarf_Die die;
  Dwarf_Die split;
  while (dwarf_get_units(dwarf, cursor, &cursor, nullptr, &type, &die, &split) == 0) {
    if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
    unit_ranges_.add(die, units_.size());
    Unit& unit = units_.emplace_back();
    unit.lines = die;
    unit.tree = type == DW_UT_skeleton && split.addr != nullptr ? split : die;
    unit.lacks_split_part = type == DW_UT_skeleton && split.addr == nullptr;
  }
  unit_ranges_.seal();
}

size_t DwarfIndex::Unit::host_of(size_t function) const {
  while (functions[function].inlined_into) function = *functions[function].inlined_into;
  return function;
}

void DwarfIndex::index_call(Unit& unit, Dwarf_Die& site, size_t function) {
  const std::optional<Dwarf_Die> callee = die_of(site, {DW_AT_call_origin, DW_AT_abstract_origin});
  uint64_t address = std::max(address_in(site, DW_AT_call_return_pc), address_in(site, DW_AT_low_pc));
  // Clang gives the address of a tail call's jump.
  if (address == 0) address = address_in(site, DW_AT_call_pc) + 1;
  if (!callee || address == 1) return;
  unit.callees.emplace(address, *callee);
  if (dwarf_hasattr(&site, DW_AT_call_tail_call) != 0 || dwarf_hasattr(&site, DW_AT_GNU_tail_call) != 0)
    unit.functions[unit.host_of(function)].tail_calls.push_back(address);
}

void DwarfIndex::index_functions(Unit& unit) {
  std::vector<std::pair<Dwarf_Die, std::optional<size_t>>> pending{{unit.tree, std::nullopt}};
  while (!pending.empty()) {
    auto [parent, enclosing] = pending.back();
    pending.pop_back();
    Dwarf_Die die;
    for (int end = dwarf_child(&parent, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
      const int tag = dwarf_tag(&die);
      if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) {
        if (enclosing) index_call(unit, die, *enclosing);
        continue;
      }
      const bool has_code = dwarf_hasattr(&die, DW_AT_low_pc) != 0 || dwarf_hasattr(&die, DW_AT_ranges) != 0;
      std::optional<size_t> inside = enclosing;
      if (has_code && (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)) {
        inside = unit.functions.size();
        unit.ranges.add(die, unit.functions.size());
        unit.functions.push_back({die, tag == DW_TAG_inlined_subroutine ? enclosing : std::nullopt});
      }
      if (has_code && tag == DW_TAG_subprogram) {
        // A definition, its abstract form and its declaration.
        std::optional<Dwarf_Die> form = die;
        for (int forms = 0; form && forms < 3;
             ++forms, form = die_of(*form, {DW_AT_abstract_origin, DW_AT_specification}))
          unit.definitions.emplace(form->addr, *inside);
      }
      if (dwarf_haschildren(&die) > 0) pending.emplace_back(die, inside);
    }
  }
  unit.ranges.seal();
  unit.indexed = true;
}

std::vector<Location> DwarfIndex::locate(uint64_t address, std::string_view symbol) {
  const AllocationWatch watch;
  Unit* found = unit_at(address);
  if (found == nullptr) return {};
  Unit& unit = *found;
  Dwarf_Line* row = dwarf_getsrc_die(&unit.lines, address);
  int line = 0;
  if (row == nullptr || dwarf_lineno(row, &line) != 0) return {};

  std::vector<Location> chain{
      {"", full_path(unit.lines, dwarf_linesrc(row, nullptr, nullptr)), static_cast<uint32_t>(line)}};
  for (auto index = unit.ranges.innermost(address); index;) {
    auto& [die, inlined_into, tail_calls] = unit.functions[*index];
    chain.back().function = function_name(unit.tree, die, inlined_into ? "" : symbol);
    const char* linkage = linkage_name(die);
    chain.back().display_name = display_name(linkage != nullptr ? linkage : inlined_into ? "" : symbol);
    chain.back().function_line = static_cast<uint32_t>(number_of(die, DW_AT_decl_line));
    if (inlined_into) {
      chain.push_back({"", call_file(unit.lines, die), static_cast<uint32_t>(number_of(die, DW_AT_call_line))});
    }
    index = inlined_into;
  }
  if (chain.back().function.empty()) {
    chain.back().function = readable_name(symbol);
    chain.back().display_name = display_name(symbol);
  }
  if (const char* folder = text_of(unit.lines, DW_AT_comp_dir)) {
    for (Location& location : chain) location.compiled_in = folder;
  }
  return chain;
}

bool DwarfIndex::lacks_split_part(uint64_t address) const {
  const auto found = unit_ranges_.innermost(address);
  return found && units_[*found].lacks_split_part;
}

DwarfIndex::Unit* DwarfIndex::unit_at(uint64_t address) {
  const auto found = unit_ranges_.innermost(address);
  if (!found) return nullptr;
  if (!units_[*found].indexed) index_functions(units_[*found]);
  return &units_[*found];
}

DwarfIndex::Call DwarfIndex::describe_call(Unit& unit, uint64_t return_address) {
  Dwarf_Die& callee = unit.callees.at(return_address);
  const char* symbol = text_of(callee, DW_AT_linkage_name);
  if (symbol == nullptr) symbol = text_of(callee, DW_AT_name);
  Call call{return_address, function_name(unit.tree, callee, ""), symbol != nullptr ? symbol : ""};
  if (unit.definitions.count(callee.addr) == 1) {
    Dwarf_Addr base = 0;
    Dwarf_Addr end = 0;
    dwarf_ranges(&unit.functions[unit.definitions.find(callee.addr)->second].die, 0, &base, &call.target, &end);
  }
  return call;
}

std::optional<DwarfIndex::Call> DwarfIndex::call_at(uint64_t return_address) {
  Unit* unit = unit_at(return_address - 1);
  if (unit == nullptr || !unit->callees.contains(return_address)) return std::nullopt;
  return describe_call(*unit, return_address);
}

std::vector<DwarfIndex::Call> DwarfIndex::tail_calls_of(uint64_t address) {
  std::vector<Call> calls;
  Unit* unit = unit_at(address);
  const auto function = unit != nullptr ? unit->ranges.innermost(address) : std::nullopt;
  if (!function) return calls;
  for (const uint64_t call : unit->functions[unit->host_of(*function)].tail_calls)
    calls.push_back(describe_call(*unit, call));
  return calls;
}

}  // namespace gpuleak::report
