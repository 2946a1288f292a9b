#include "report/symbolise/file_symbols.h"

#include <fmt/core.h>

#include <map>
#include <tuple>

#include "report/format/text_tools.h"
#include "report/symbolise/call_numbers.h"
#include "report/symbolise/display_names.h"
#include "report/symbolise/dwarf_index.h"
#include "report/symbolise/elf_file.h"
#include "report/symbolise/names.h"
#include "report/symbolise/source_files.h"
#include "report/symbolise/stripped_runtime.h"
#include "report/symbolise/tail_calls.h"

namespace gpuleak::report {
namespace {

class Binary {
 public:
  Binary(const record::Module& module, const std::vector<std::string>& debug_folders, Detail detail)
      : path_(module.path), file_(ElfFile::open(module.path, detail)) {
    const bool rebuilt = file_ && file_->build_id() != module.build_id;
    if (rebuilt) file_.reset();
    if (file_) dwarf_ = std::make_unique<DwarfIndex>(file_->dwarf());
    if (dwarf_ && !dwarf_->empty()) return;

    debug_file_ = find_debug_file(module.path, module.build_id, file_.get(), debug_folders, detail);
    if (debug_file_) dwarf_ = std::make_unique<DwarfIndex>(debug_file_->dwarf());
    if (file_ || debug_file_) return;
    trouble_ =
        fmt::format("{} {}, so its frames have no names; run again, or name a folder with a copy of it in --debug-dir",
                    module.path, rebuilt ? "has changed since the run (its build id differs)" : "cannot be read");
  }

  std::vector<Location> locate(uint64_t address) {
    std::string_view symbol = debug_file_ ? debug_file_->function_at(address) : "";
    if (symbol.empty() && file_) symbol = file_->function_at(address);
    std::vector<Location> chain;
    if (dwarf_) chain = dwarf_->locate(address, symbol);
    if (chain.empty()) chain.push_back({readable_name(symbol), "", 0, 0, "", display_name(symbol)});
    return chain;
  }

  std::string_view unread_debug(uint64_t address) {
    if (!unread_whole_) unread_whole_ = why_all_is_unread();
    if (!unread_whole_->empty() || !dwarf_->lacks_split_part(address)) return *unread_whole_;
    if (unread_split_.empty()) unread_split_ = why_split_part_is_unread();
    return unread_split_;
  }

  std::string call_number(uint64_t address) { return file_ ? number_call(*file_, names(), address) : ""; }

  TailCalls tail_calls(uint64_t address, std::string_view callee) {
    return dwarf_ ? find_tail_calls(*dwarf_, names(), address, callee) : TailCalls();
  }

  const std::vector<TailCalls>& region_ends(std::string_view callee) {
    const auto [known, added] = region_ends_.try_emplace(std::string(callee));
    if (added && dwarf_) known->second = find_region_ends(*dwarf_, names(), callee);
    return known->second;
  }

  NamelessCode nameless_code(uint64_t address) {
    if (!has_runtime_) has_runtime_ = mentions("cuGetProcAddress");
    return *has_runtime_ ? read_nameless_code(*file_, address) : NamelessCode();
  }

  [[nodiscard]] bool mentions(std::string_view text) const {
    return file_ && file_->section(".rodata").find(text) != std::string_view::npos;
  }

  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  ElfFile& names() { return debug_file_ ? *debug_file_ : *file_; }

  std::string why_all_is_unread() {
    if (!trouble_.empty()) return fmt::format("{} is unreadable or has changed, so it has no lines", file_name(path_));
    if (!names().has_unreadable_zstd()) return {};
    return fmt::format(
        "{} has no lines: its debug sections are compressed with zstd, which this libdw cannot read; run objcopy "
        "--decompress-debug-sections on {}, or use gpuleak's wheel or tarball",
        file_name(path_), debug_file_ ? "its debug file" : "it");
  }

  [[nodiscard]] std::string why_split_part_is_unread() const {
    std::error_code ignored;
    const std::string cause =
        std::filesystem::exists(path_ + ".dwp", ignored)
            ? fmt::format(
                  "{}.dwp is of another build, or libdw is older than 0.191; keep the .dwo files, or use "
                  "gpuleak's wheel or tarball",
                  file_name(path_))
            : fmt::format(
                  "the .dwo files of {} cannot be read; keep them where they were compiled, or build without "
                  "-gsplit-dwarf",
                  file_name(path_));
    return "the lines that call inlined functions are missing: " + cause;
  }

  std::string path_;
  std::unique_ptr<ElfFile> file_;
  std::unique_ptr<ElfFile> debug_file_;
  std::unique_ptr<DwarfIndex> dwarf_;
  std::string trouble_;
  std::optional<std::string> unread_whole_;
  std::string unread_split_;
  std::map<std::string, std::vector<TailCalls>> region_ends_;  // by callee
  std::optional<bool> has_runtime_;
};

class FileSymbols final : public Symbols {
 public:
  FileSymbols(std::vector<std::string> debug_folders, std::string source_root)
      : debug_folders_(std::move(debug_folders)), sources_(std::move(source_root)) {
    debug_folders_.emplace_back("/usr/lib/debug");
  }

  // A return address may already belong to the next line or function; the byte before it is inside the call.
  std::vector<Location> locate(const record::Module& module, uint64_t address) override {
    return binary(module).locate(address - 1);
  }

  Location function_at(const record::Module& module, uint64_t address) override {
    return binary(module, Detail::symbols).locate(address - 1).back();
  }

  std::string trouble(const record::Module& module) override { return binary(module).trouble(); }

  bool mentions(const record::Module& module, std::string_view text) override { return binary(module).mentions(text); }

  std::string call_number(const record::Module& module, uint64_t address) override {
    return binary(module).call_number(address);
  }

  Source source_at(const Location& location, const Surroundings& surroundings) override {
    return sources_.at(location, surroundings);
  }

  std::string_view unread_debug(const record::Module& module, uint64_t address) override {
    return binary(module).unread_debug(address - 1);
  }

  void add_cell(const record::Cell& cell) override { sources_.add_cell(cell); }

  FirstUse first_use(const Location& python_line) override { return sources_.first_use_at(python_line); }

  SourceCall source_call(const Location& location, const Surroundings& surroundings, std::string_view callee) override {
    return sources_.call_at(location, surroundings, callee);
  }

  TailCalls tail_calls(const record::Module& module, uint64_t address, std::string_view callee) override {
    return binary(module).tail_calls(address, callee);
  }

  std::vector<TailCalls> region_ends(const record::Module& module, std::string_view callee) override {
    return binary(module).region_ends(callee);
  }

  NamelessCode nameless_code(const record::Module& module, uint64_t address) override {
    return binary(module).nameless_code(address);
  }

 private:
  Binary& binary(const record::Module& module, Detail detail = Detail::debug_information) {
    return binaries_.try_emplace({module.path, module.build_id, detail}, module, debug_folders_, detail).first->second;
  }

  std::vector<std::string> debug_folders_;
  std::map<std::tuple<std::string, std::string, Detail>, Binary> binaries_;
  SourceFiles sources_;
};

}  // namespace

std::unique_ptr<Symbols> open_file_symbols(std::vector<std::string> debug_folders, std::string source_root) {
  return std::make_unique<FileSymbols>(std::move(debug_folders), std::move(source_root));
}

}  // namespace gpuleak::report
