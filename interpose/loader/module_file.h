// The file of a loaded module, for the symbols that the loader does not map.
#pragma once
#include "interpose/loader/elf_file.h"
#include "interpose/loader/modules.h"

namespace gpuleak::loader {

class ModuleFile {
 public:
  explicit ModuleFile(const Module& module);
  ~ModuleFile();
  ModuleFile(const ModuleFile&) = delete;
  ModuleFile& operator=(const ModuleFile&) = delete;

  // Empty if the file cannot be read, or has been replaced since it was loaded. Its names last as long as this.
  const ElfFile& elf() const { return elf_; }

 private:
  std::span<std::byte> mapped_;
  ElfFile elf_{{}};
};

}  // namespace gpuleak::loader
