// The symbol table of an ELF file, which the loader does not map. Any bytes are safe to pass.
#pragma once
#include <elf.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

namespace gpuleak::loader {

struct Symbol {
  const char* name;
  uint64_t address;  // of a thread-local, its offset
  uint64_t size;
  int type;  // STT_FUNC and the like
};

class ElfFile {
 public:
  using Bytes = std::span<const std::byte>;

  explicit ElfFile(Bytes content) : content_(content) {}

  // Empty if the range is not all inside the file.
  Bytes slice(uint64_t offset, uint64_t size) const;
  Bytes program_headers() const;

  // Visits each defined symbol. False if there is no table, as in a stripped file.
  bool for_each_symbol(const std::function<void(const Symbol&)>& visit, uint32_t table_type = SHT_SYMTAB) const;

 private:
  Bytes content_;
};

}  // namespace gpuleak::loader
