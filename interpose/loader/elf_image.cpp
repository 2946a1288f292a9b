#include "interpose/loader/elf_image.h"

namespace gpuleak::loader {

ElfImage::ElfImage(uintptr_t bias, const ElfW(Dyn) * dynamic) : bias_(bias) {
  const ElfW(Rela)* calls = nullptr;
  const ElfW(Rela)* relocations = nullptr;
  size_t calls_size = 0;
  size_t relocations_size = 0;
  size_t relative = 0;
  for (; dynamic != nullptr && dynamic->d_tag != DT_NULL; ++dynamic) {
    const uintptr_t value = dynamic->d_un.d_val;
    // The loader relocates these entries, except where the section is read-only.
    const void* address = reinterpret_cast<const void*>(value < bias ? value + bias : value);
    switch (dynamic->d_tag) {
      case DT_SYMTAB: symbols_ = static_cast<const ElfW(Sym)*>(address); break;
      case DT_STRTAB: strings_ = static_cast<const char*>(address); break;
      case DT_GNU_HASH: gnu_hash_ = static_cast<const uint32_t*>(address); break;
      case DT_HASH: sysv_hash_ = static_cast<const uint32_t*>(address); break;
      case DT_VERSYM: versions_ = static_cast<const uint16_t*>(address); break;
      case DT_JMPREL: calls = static_cast<const ElfW(Rela)*>(address); break;
      case DT_RELA: relocations = static_cast<const ElfW(Rela)*>(address); break;
      case DT_PLTRELSZ: calls_size = value; break;
      case DT_RELASZ: relocations_size = value; break;
      case DT_RELACOUNT: relative = value; break;
      case DT_SONAME: soname_ = value; break;
      case DT_VERDEF: defines_versions_ = true; break;
      default: break;
    }
  }
  if (calls != nullptr) calls_ = {calls, calls_size / sizeof(ElfW(Rela))};
  const size_t count = relocations_size / sizeof(ElfW(Rela));
  if (relocations != nullptr && relative <= count) relocations_ = {relocations + relative, count - relative};
}

void* ElfImage::find(const char* name) const {
  const uint32_t index = index_of(name);
  return index == 0 ? nullptr : reinterpret_cast<void*>(bias_ + symbols_[index].st_value);
}

void* ElfImage::find_function(const char* name) const {
  const uint32_t index = index_of(name);
  if (index == 0 || ELF64_ST_TYPE(symbols_[index].st_info) == STT_OBJECT) return nullptr;
  return reinterpret_cast<void*>(bias_ + symbols_[index].st_value);
}

uint32_t ElfImage::index_of(const char* name) const {
  if (symbols_ == nullptr || strings_ == nullptr) return 0;
  return gnu_hash_ != nullptr ? find_by_gnu_hash(name) : find_by_scan(name);
}

bool ElfImage::takes_address(const ElfW(Rela) & relocation) {
  const auto type = ELF64_R_TYPE(relocation.r_info);
  if (relocation.r_offset % sizeof(void*) != 0) return false;
#if defined(__x86_64__)
  return type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
#else
  return type == R_AARCH64_GLOB_DAT || type == R_AARCH64_ABS64;
#endif
}

bool ElfImage::binds_function(const ElfW(Rela) & relocation) {
  const auto type = ELF64_R_TYPE(relocation.r_info);
#if defined(__x86_64__)
  return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
#else
  return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT;
#endif
}

bool ElfImage::defines(uint32_t index, const char* name) const {
  constexpr uint16_t kOldVersion = 0x8000;
  const ElfW(Sym)& symbol = symbols_[index];
  return symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) != STT_GNU_IFUNC &&
         (versions_ == nullptr || (versions_[index] & kOldVersion) == 0) &&
         compare(strings_ + symbol.st_name, name) == 0;
}

uint32_t ElfImage::find_by_gnu_hash(const char* name) const {
  uint32_t hash = 5381;
  for (const char* c = name; *c != '\0'; ++c) hash = hash * 33 + static_cast<unsigned char>(*c);
  const uint32_t bucket_count = gnu_hash_[0];
  const uint32_t first_hashed = gnu_hash_[1];
  if (bucket_count == 0) return 0;
  const uint32_t* buckets = gnu_hash_ + 4 + size_t{gnu_hash_[2]} * 2;  // after the header and the Bloom filter
  const uint32_t* hashes = buckets + bucket_count;
  uint32_t index = buckets[hash % bucket_count];
  if (index == 0 || index < first_hashed) return 0;
  for (;; ++index) {
    const uint32_t stored = hashes[index - first_hashed];
    if ((stored | 1) == (hash | 1) && defines(index, name)) return index;
    if ((stored & 1) != 0) return 0;
  }
}

uint32_t ElfImage::find_by_scan(const char* name) const {
  const uint32_t count = sysv_hash_ != nullptr ? sysv_hash_[1] : 0;
  for (uint32_t index = 1; index < count; ++index) {
    if (defines(index, name)) return index;
  }
  return 0;
}

}  // namespace gpuleak::loader
