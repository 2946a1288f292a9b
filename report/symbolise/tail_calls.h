// A function that ends in a call jumps there, and leaves no frame. DWARF's call sites tell where it did.
#pragma once
#include "report/symbolise/dwarf_index.h"
#include "report/symbolise/elf_file.h"

namespace gpuleak::report {

// As in Symbols.
TailCalls find_tail_calls(DwarfIndex& dwarf, ElfFile& names, uint64_t return_address, std::string_view callee);
std::vector<TailCalls> find_region_ends(DwarfIndex& dwarf, ElfFile& names, std::string_view callee);

}  // namespace gpuleak::report
