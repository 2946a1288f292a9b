#include "interpose/hooks/runtime_copy.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>

#include "interpose/loader/elf_file.h"
#include "interpose/system/files.h"

namespace gpuleak::hooks {
namespace {

class MappedFile {
 public:
  explicit MappedFile(const std::string& path) {
    const system::File file(path, O_RDONLY);
    struct stat status {};
    if (!file || fstat(file.descriptor(), &status) != 0) return;
    const auto size = static_cast<size_t>(status.st_size);
    void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
    if (bytes != MAP_FAILED) bytes_ = {static_cast<std::byte*>(bytes), size};
  }
  ~MappedFile() {
    if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
  }
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  std::span<const std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

// A rebuild may have replaced the file since it was loaded.
bool is_file_of(const loader::ElfFile& file, const loader::Module& module) {
  return std::ranges::equal(file.program_headers(), std::as_bytes(module.segments)) &&
         std::ranges::all_of(module.segments, [&](const ElfW(Phdr) & segment) {
           const std::span loaded(reinterpret_cast<const std::byte*>(module.bias + segment.p_vaddr), segment.p_filesz);
           return segment.p_type != PT_NOTE ||
                  std::ranges::equal(file.slice(segment.p_offset, segment.p_filesz), loaded);
         });
}

}  // namespace

RuntimeCopy::RuntimeCopy(loader::Module module) : module_(std::move(module)) {
  const loader::ElfImage image = module_.image();
  shared_ = loader::starts_with(image.soname(), "libcudart");
  if (!shared_) {
    has_symbols_ = read_symbol_table();
    return;
  }
  for (RuntimeCall& call : runtime_calls()) {
    for (const char* suffix : {"", "_ptsz", "_ptds"}) {
      const std::string symbol = call.name.text + std::string(suffix);
      add(call, symbol, image.find(symbol.c_str()));
    }
  }
}

bool RuntimeCopy::read_symbol_table() {
  const MappedFile mapped(module_.absolute_path());
  const loader::ElfFile file(mapped.bytes());
  if (!is_file_of(file, module_)) return false;
  return file.for_each_function([&](std::string_view symbol, uint64_t address) {
    if (RuntimeCall* call = find_runtime_call(symbol))
      add(*call, std::string(symbol), reinterpret_cast<void*>(module_.bias + address));
  });
}

void RuntimeCopy::add(RuntimeCall& call, std::string symbol, void* address) {
  const auto is_same = [&](const Function& known) { return known.diversion.function == address; };
  const bool in_plain_code = module_.permissions_at(address) == (PF_R | PF_X);
  if (in_plain_code && std::ranges::none_of(functions_, is_same)) {
    functions_.push_back({{&call, address}, std::move(symbol)});
  }
}

void RuntimeCopy::find_importers() {
  imports_.clear();
  if (!shared_) return;
  // With another definition about, there is no telling where a slot that is still lazy will lead.
  int definitions = 0;
  loader::for_each_module(
      [&](const loader::Module& module) { definitions += module.image().find("cudaFree") != nullptr ? 1 : 0; });
  loader::for_each_module([&](const loader::Module& importer) {
    importer.image().for_each_import([&](const char* name, void** slot) {
      if (!loader::starts_with(name, "cuda") && !loader::starts_with(name, "__cuda")) return;
      const auto function = std::ranges::find(functions_, std::string_view(name), &Function::symbol);
      if (function == functions_.end()) return;
      if (*slot == function->diversion.function || (definitions == 1 && importer.contains(*slot))) {
        imports_.push_back({importer, slot, &*function});
      }
    });
  });
}

bool RuntimeCopy::divert(CodePatcher& patcher, bool may_patch, bool (*others_are_asleep)()) {
  bool all_seen = has_symbols_;
  for (Function& function : functions_) {
    if (function.patched || function.entry != nullptr) continue;
    function.patched = may_patch && patcher.divert(function.diversion, others_are_asleep);
    if (!function.patched && shared_) function.entry = patcher.make_entry(function.diversion);
    if (function.diversion.call->effect() == Effect::releases)
      all_seen &= function.patched || function.entry != nullptr;
  }
  for (const Import& import : imports_) {
    if (import.function->entry != nullptr) loader::rebind(import.importer, import.slot, import.function->entry);
  }
  return all_seen;
}

}  // namespace gpuleak::hooks
