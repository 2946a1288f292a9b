#include "interpose/loader/elf_file.h"

#include <cstring>

namespace gpuleak::loader {
namespace {

// Zeros if it is out of range.
template <class Item>
Item item_at(ElfFile::Bytes items, size_t index) {
  Item item{};
  if (index < items.size() / sizeof item) std::memcpy(&item, &items[index * sizeof item], sizeof item);
  return item;
}

Elf64_Ehdr header_of(ElfFile::Bytes content) {
  const auto header = item_at<Elf64_Ehdr>(content, 0);
  const bool readable = std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ident[EI_CLASS] == ELFCLASS64 &&
                        header.e_ident[EI_DATA] == ELFDATA2LSB;
  return readable ? header : Elf64_Ehdr{};
}

}  // namespace

ElfFile::Bytes ElfFile::slice(uint64_t offset, uint64_t size) const {
  return offset <= content_.size() && size <= content_.size() - offset ? content_.subspan(offset, size) : Bytes{};
}

ElfFile::Bytes ElfFile::program_headers() const {
  const Elf64_Ehdr header = header_of(content_);
  return slice(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
}

bool ElfFile::for_each_symbol(const std::function<void(const Symbol&)>& visit, uint32_t table_type) const {
  const Elf64_Ehdr header = header_of(content_);
  const Bytes sections = slice(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  for (size_t number = 0; number < sections.size() / sizeof(Elf64_Shdr); ++number) {
    const auto table = item_at<Elf64_Shdr>(sections, number);
    if (table.sh_type != table_type) continue;
    const auto text = item_at<Elf64_Shdr>(sections, table.sh_link);
    const Bytes symbols = slice(table.sh_offset, table.sh_size);
    const Bytes strings = slice(text.sh_offset, text.sh_size);
    if (symbols.empty() || strings.empty() || strings.back() != std::byte{0}) return false;
    for (size_t index = 0; index < symbols.size() / sizeof(Elf64_Sym); ++index) {
      const auto symbol = item_at<Elf64_Sym>(symbols, index);
      if (symbol.st_shndx == SHN_UNDEF || symbol.st_name >= strings.size()) continue;
      visit({reinterpret_cast<const char*>(&strings[symbol.st_name]), symbol.st_value, symbol.st_size,
             ELF64_ST_TYPE(symbol.st_info)});
    }
    return true;
  }
  return false;
}

}  // namespace gpuleak::loader
