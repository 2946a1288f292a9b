#include "report/symbolise/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>

#include "report/symbolise/names.h"
#include "report/system/memory.h"

namespace gpuleak::report {

namespace fs = std::filesystem;

std::unique_ptr<ElfFile> ElfFile::open(const fs::path& path, Detail detail) {
  const Activity activity("reading", path.native());
  const AllocationWatch watch;
  elf_version(EV_CURRENT);
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return nullptr;
  struct stat status {};
  const bool regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
  auto file = std::make_unique<ElfFile>(regular ? elf_begin(descriptor, ELF_C_READ_MMAP, nullptr) : nullptr);
  // libdw learns from the descriptor where to look for a .dwp file.
  if (detail == Detail::debug_information && elf_kind(file->handle()) == ELF_K_ELF)
    file->dwarf_.reset(dwarf_begin_elf(file->handle(), DWARF_C_READ, nullptr));
  // A Python process has hundreds of modules: keep the mapping, not the descriptor.
  const bool usable = elf_kind(file->handle()) == ELF_K_ELF && elf_cntl(file->handle(), ELF_C_FDREAD) == 0;
  close(descriptor);
  return usable ? std::move(file) : nullptr;
}

bool ElfFile::has_unreadable_zstd() const {
  constexpr unsigned kZstd = 2;  // ELFCOMPRESS_ZSTD, which older headers lack
  for (Elf_Scn* section = elf_nextscn(handle(), nullptr); section != nullptr;
       section = elf_nextscn(handle(), section)) {
    GElf_Chdr header;
    if (gelf_getchdr(section, &header) != nullptr && header.ch_type == kZstd && elf_compress(section, 0, 0) < 0)
      return true;
  }
  return false;
}

std::string ElfFile::build_id() const {
  const void* bits = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(handle(), &bits);
  if (size <= 0) return {};
  const auto* bytes = static_cast<const uint8_t*>(bits);
  return fmt::format("{:02x}", fmt::join(bytes, bytes + size, ""));
}

std::string ElfFile::debug_link() const {
  GElf_Word checksum = 0;
  const char* name = dwelf_elf_gnu_debuglink(handle(), &checksum);
  return name != nullptr ? name : "";
}

std::pair<uint64_t, std::string_view> ElfFile::placed_section(std::string_view name) const {
  size_t names = 0;
  if (elf_getshdrstrndx(handle(), &names) != 0) return {};
  for (Elf_Scn* section = elf_nextscn(handle(), nullptr); section != nullptr;
       section = elf_nextscn(handle(), section)) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr) continue;
    const char* found = elf_strptr(handle(), names, header.sh_name);
    if (found == nullptr || found != name) continue;
    const Elf_Data* data = elf_rawdata(section, nullptr);
    if (data != nullptr && data->d_buf != nullptr)
      return {header.sh_addr, {static_cast<const char*>(data->d_buf), data->d_size}};
  }
  return {};
}

unsigned ElfFile::machine() const {
  GElf_Ehdr header;
  return gelf_getehdr(handle(), &header) != nullptr ? header.e_machine : EM_NONE;
}

std::string_view ElfFile::bytes_at(uint64_t address, uint64_t size) const {
  for (Elf_Scn* section = elf_nextscn(handle(), nullptr); section != nullptr;
       section = elf_nextscn(handle(), section)) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || (header.sh_flags & SHF_EXECINSTR) == 0) continue;
    const Elf_Data* data = elf_rawdata(section, nullptr);
    const uint64_t offset = address - header.sh_addr;
    if (data != nullptr && data->d_buf != nullptr && offset < data->d_size && size <= data->d_size - offset)
      return {static_cast<const char*>(data->d_buf) + offset, size};
  }
  return {};
}

void ElfFile::index_functions() {
  indexed_ = true;
  for (Elf_Scn* section = elf_nextscn(handle(), nullptr); section != nullptr;
       section = elf_nextscn(handle(), section)) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr) continue;
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) continue;
    Elf_Data* table = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(table, i, &symbol) != nullptr; ++i) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF || symbol.st_size == 0) continue;
      const char* name = elf_strptr(handle(), header.sh_link, symbol.st_name);
      if (name != nullptr) functions_.push_back({symbol.st_value, symbol.st_size, name});
    }
  }
  // Of aliases the shortest is the public one: MPI_Send, not PMPI_Send.
  std::ranges::sort(functions_, {}, [](const Function& f) { return std::tuple(f.start, f.name.size(), f.name); });
  const auto are_aliases = [](const Function& a, const Function& b) { return a.start == b.start; };
  functions_.erase(std::unique(functions_.begin(), functions_.end(), are_aliases), functions_.end());
}

std::string_view ElfFile::function_at(uint64_t address) {
  if (!indexed_) index_functions();
  const auto after = std::ranges::upper_bound(functions_, address, {}, &Function::start);
  if (after == functions_.begin()) return {};
  const Function& nearest = *std::prev(after);
  return address - nearest.start < nearest.size ? nearest.name : std::string_view();
}

std::vector<ElfFile::Function> ElfFile::parts_of_function_at(uint64_t address) {
  const std::string_view name = function_at(address);
  return name.empty() ? std::vector<Function>() : parts_of(name);
}

const std::vector<ElfFile::Function>& ElfFile::functions() {
  if (!indexed_) index_functions();
  return functions_;
}

const std::vector<ElfFile::Function>& ElfFile::parts_of(std::string_view symbol) {
  static const std::vector<Function> none;
  if (by_stem_.empty()) {
    for (const Function& function : functions()) by_stem_[symbol_stem(function.name)].push_back(function);
  }
  const auto found = by_stem_.find(symbol_stem(symbol));
  return found != by_stem_.end() ? found->second : none;
}

uint64_t ElfFile::address_of(std::string_view symbol) {
  const std::vector<Function>& parts = parts_of(symbol);
  return std::ranges::count(parts, symbol, &Function::name) == 1
             ? std::ranges::find(parts, symbol, &Function::name)->start
             : 0;
}

std::unique_ptr<ElfFile> find_debug_file(const fs::path& path, const std::string& build_id, const ElfFile* binary,
                                         const std::vector<std::string>& debug_folders, Detail detail) {
  const std::string link = binary != nullptr ? binary->debug_link() : "";
  const std::string name = link.empty() ? path.filename().string() + ".debug" : link;
  std::error_code ignored;
  const fs::path folder = fs::weakly_canonical(path, ignored).parent_path();

  std::vector<fs::path> candidates{folder / name, folder / ".debug" / name};
  for (const std::string& debug_folder : debug_folders) {
    const fs::path root(debug_folder);
    if (build_id.size() > 2) {
      candidates.push_back(root / ".build-id" / build_id.substr(0, 2) / (build_id.substr(2) + ".debug"));
    }
    candidates.insert(candidates.end(), {root / folder.relative_path() / name, root / name, root / path.filename()});
  }
  // With neither a build id nor a link, nothing ties a file to this binary.
  if (build_id.empty() && link.empty()) return nullptr;
  for (const fs::path& candidate : candidates) {
    auto file = ElfFile::open(candidate, detail);
    if (file && file->build_id() == build_id) return file;
  }
  return nullptr;
}

}  // namespace gpuleak::report
