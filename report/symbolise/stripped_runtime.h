// Tells a static CUDA runtime's functions from the program's in a file without symbols. Only for x86-64.
#pragma once
#include "report/symbolise/elf_file.h"
#include "report/symbolise/symbols.h"

namespace gpuleak::report {

// As in Symbols.
NamelessCode read_nameless_code(const ElfFile& file, uint64_t return_address);

}  // namespace gpuleak::report
