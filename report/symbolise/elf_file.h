// An executable, library or separate debug file on disk.
#pragma once
#include <elfutils/libdw.h>
#include <libelf.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace gpuleak::report {

// Opening the debug information unpacks all of it.
enum class Detail : uint8_t { symbols, debug_information };

class ElfFile {
 public:
  struct Function {
    uint64_t start;
    uint64_t size;
    std::string_view name;
  };

  // Null unless the path is a readable ELF file.
  static std::unique_ptr<ElfFile> open(const std::filesystem::path& path, Detail detail);

  explicit ElfFile(Elf* elf) : elf_(elf, &elf_end) {}

  [[nodiscard]] Elf* handle() const { return elf_.get(); }
  // Null without debug information.
  [[nodiscard]] Dwarf* dwarf() const { return dwarf_.get(); }
  // Whether a section is compressed with zstd, which libelf reads only from 0.189 on, and if it was built to.
  [[nodiscard]] bool has_unreadable_zstd() const;
  [[nodiscard]] std::string build_id() const;
  [[nodiscard]] std::string debug_link() const;
  [[nodiscard]] std::string_view section(std::string_view name) const { return placed_section(name).second; }
  // With its address.
  [[nodiscard]] std::pair<uint64_t, std::string_view> placed_section(std::string_view name) const;
  [[nodiscard]] unsigned machine() const;
  // Empty unless one section has them all.
  [[nodiscard]] std::string_view bytes_at(uint64_t address, uint64_t size) const;

  // The symbol of the function that contains the address. A nearby one that ends before it does not count.
  std::string_view function_at(uint64_t address);
  // That function with its clones, cold parts and parallel regions, by address.
  std::vector<Function> parts_of_function_at(uint64_t address);
  // By address.
  const std::vector<Function>& functions();
  // 0 unless just one function has this symbol.
  uint64_t address_of(std::string_view symbol);

 private:
  void index_functions();
  const std::vector<Function>& parts_of(std::string_view symbol);

  std::unique_ptr<Elf, decltype(&elf_end)> elf_;
  std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_{nullptr, &dwarf_end};
  std::vector<Function> functions_;
  std::unordered_map<std::string_view, std::vector<Function>> by_stem_;
  bool indexed_ = false;
};

// Looks where gdb does, by build id and by debug link, and never on the network. `binary` is null if it is gone.
std::unique_ptr<ElfFile> find_debug_file(const std::filesystem::path& path, const std::string& build_id,
                                         const ElfFile* binary, const std::vector<std::string>& debug_folders,
                                         Detail detail);

}  // namespace gpuleak::report
