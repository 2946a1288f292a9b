#include "interpose/loader/module_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>

#include "interpose/system/files.h"

namespace gpuleak::loader {
namespace {

bool is_file_of(const ElfFile& file, const Module& module) {
  return std::ranges::equal(file.program_headers(), std::as_bytes(module.segments)) &&
         std::ranges::all_of(module.segments, [&](const ElfW(Phdr) & segment) {
           const std::span loaded(reinterpret_cast<const std::byte*>(module.bias + segment.p_vaddr), segment.p_filesz);
           return segment.p_type != PT_NOTE ||
                  std::ranges::equal(file.slice(segment.p_offset, segment.p_filesz), loaded);
         });
}

}  // namespace

ModuleFile::ModuleFile(const Module& module) {
  const system::File file(module.absolute_path(), O_RDONLY);
  struct stat status {};
  if (!file || fstat(file.descriptor(), &status) != 0) return;
  const auto size = static_cast<size_t>(status.st_size);
  void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
  if (bytes == MAP_FAILED) return;
  mapped_ = {static_cast<std::byte*>(bytes), size};
  if (const ElfFile found(mapped_); is_file_of(found, module)) elf_ = found;
}

ModuleFile::~ModuleFile() {
  if (!mapped_.empty()) munmap(mapped_.data(), mapped_.size());
}

}  // namespace gpuleak::loader
