// The dynamic section of a loaded module. It calls nothing in libc, so it serves before sanitizers have started.
#pragma once
#include <link.h>

#include <cstdint>
#include <span>

namespace gpuleak::loader {

constexpr int compare(const char* a, const char* b) {
  for (; *a != '\0' && *a == *b; ++a) ++b;
  return static_cast<unsigned char>(*a) - static_cast<unsigned char>(*b);
}

constexpr bool starts_with(const char* text, const char* prefix) {
  for (; *prefix != '\0'; ++prefix, ++text) {
    if (*text != *prefix) return false;
  }
  return true;
}

class ElfImage {
 public:
  ElfImage(uintptr_t bias, const ElfW(Dyn) * dynamic);
  explicit ElfImage(const link_map& map) : ElfImage(map.l_addr, map.l_ld) {}

  const char* soname() const { return strings_ != nullptr ? strings_ + soname_ : ""; }
  bool versions_its_symbols() const { return defines_versions_; }
  // The default version of a function or variable that this module exports, or null.
  void* find(const char* name) const;
  void* find_function(const char* name) const;

  // Calls visit(name, symbol, slot) for each table slot through which this module calls a function.
  template <class Visit>
  void for_each_slot(Visit visit) const {
    for (const auto table : {calls_, relocations_}) {
      for (const ElfW(Rela) & relocation : table) {
        if (!binds_function(relocation)) continue;
        const ElfW(Sym)& symbol = symbols_[ELF64_R_SYM(relocation.r_info)];
        visit(strings_ + symbol.st_name, symbol, reinterpret_cast<void**>(bias_ + relocation.r_offset));
      }
    }
  }

  // Calls visit(name, slot) for those whose function is another module's.
  template <class Visit>
  void for_each_import(Visit visit) const {
    for_each_slot([&](const char* name, const ElfW(Sym) & symbol, void** slot) {
      if (symbol.st_shndx == SHN_UNDEF) visit(name, slot);
    });
  }

  // Calls visit(name, symbol, slot) for each slot into which the loader has put a symbol's address.
  template <class Visit>
  void for_each_address(Visit visit) const {
    for (const ElfW(Rela) & relocation : relocations_) {
      if (!takes_address(relocation)) continue;
      const ElfW(Sym)& symbol = symbols_[ELF64_R_SYM(relocation.r_info)];
      visit(strings_ + symbol.st_name, symbol, reinterpret_cast<void**>(bias_ + relocation.r_offset));
    }
  }

 private:
  static bool binds_function(const ElfW(Rela) & relocation);
  static bool takes_address(const ElfW(Rela) & relocation);
  uint32_t index_of(const char* name) const;
  bool defines(uint32_t index, const char* name) const;
  uint32_t find_by_gnu_hash(const char* name) const;
  uint32_t find_by_scan(const char* name) const;

  uintptr_t bias_;
  const ElfW(Sym) * symbols_ = nullptr;
  const char* strings_ = nullptr;
  const uint32_t* gnu_hash_ = nullptr;
  const uint32_t* sysv_hash_ = nullptr;
  const uint16_t* versions_ = nullptr;
  size_t soname_ = 0;
  bool defines_versions_ = false;
  std::span<const ElfW(Rela)> calls_;
  std::span<const ElfW(Rela)> relocations_;
};

}  // namespace gpuleak::loader
