#include <cstdlib>
#include <cstring>

#include "interpose/loader/elf_file.h"

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, size_t size) {
  const auto require_inside = [&](const void* start, size_t length) {
    const auto offset = static_cast<size_t>(static_cast<const std::byte*>(start) - data);
    if (length != 0 && (offset > size || length > size - offset)) std::abort();
  };
  const gpuleak::loader::ElfFile file({data, size});
  require_inside(file.program_headers().data(), file.program_headers().size());
  file.for_each_symbol(
      [&](const gpuleak::loader::Symbol& symbol) { require_inside(symbol.name, std::strlen(symbol.name)); });
  return 0;
}
