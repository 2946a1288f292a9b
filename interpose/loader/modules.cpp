#include "interpose/loader/modules.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "interpose/loader/fork_gate.h"
#include "interpose/system/files.h"
#include "interpose/system/hex.h"

namespace gpuleak::loader {
namespace {

Module without_name(const dl_phdr_info& info) {
  Module module{{}, info.dlpi_addr, UINTPTR_MAX, 0, {info.dlpi_phdr, info.dlpi_phnum}, info.dlpi_tls_modid};
  for (const ElfW(Phdr) & segment : module.segments) {
    if (segment.p_type != PT_LOAD) continue;
    module.start = std::min(module.start, module.bias + segment.p_vaddr);
    module.end = std::max(module.end, module.bias + segment.p_vaddr + segment.p_memsz);
  }
  return module;
}

// It stops when `visit` returns true.
template <class Visit>
void walk(Visit visit) {
  const ForkGate::Pass pass;
  dl_iterate_phdr([](dl_phdr_info* info, size_t, void* data) { return (*static_cast<Visit*>(data))(*info) ? 1 : 0; },
                  &visit);
}

}  // namespace

const ElfW(Phdr) * Module::segment(uint32_t type) const {
  const auto found = std::ranges::find(segments, type, &ElfW(Phdr)::p_type);
  return found == segments.end() ? nullptr : &*found;
}

uint32_t Module::permissions_at(const void* address) const {
  for (const ElfW(Phdr) & segment : segments) {
    const uintptr_t offset = reinterpret_cast<uintptr_t>(address) - (bias + segment.p_vaddr);
    if (segment.p_type == PT_LOAD && offset < segment.p_memsz) return segment.p_flags;
  }
  return 0;
}

ElfImage Module::image() const {
  const ElfW(Phdr)* dynamic = segment(PT_DYNAMIC);
  return {bias, dynamic != nullptr ? reinterpret_cast<const ElfW(Dyn)*>(bias + dynamic->p_vaddr) : nullptr};
}

std::string Module::build_id() const {
  for (const ElfW(Phdr) & notes : segments) {
    if (notes.p_type != PT_NOTE) continue;
    const size_t unit = notes.p_align == 8 ? 8 : 4;
    const auto padded = [unit](size_t size) { return (size + unit - 1) / unit * unit; };
    const auto* first = reinterpret_cast<const char*>(bias + notes.p_vaddr);
    for (size_t offset = 0; offset + sizeof(ElfW(Nhdr)) <= notes.p_memsz;) {
      ElfW(Nhdr) note;
      std::memcpy(&note, first + offset, sizeof note);
      const size_t content = offset + padded(sizeof note + note.n_namesz);
      if (content + note.n_descsz > notes.p_memsz) break;
      if (note.n_type == NT_GNU_BUILD_ID &&
          std::string_view(first + offset + sizeof note, note.n_namesz).starts_with("GNU")) {
        return system::hex({first + content, note.n_descsz});
      }
      offset = content + padded(note.n_descsz);
    }
  }
  return {};
}

std::string Module::absolute_path() const {
  if (name.starts_with('/')) return name;
  // The working directory may have changed since the load; the kernel still knows the file.
  const std::string maps = system::read_file("/proc/self/maps");
  for (size_t line = 0, stop = 0; (stop = maps.find('\n', line)) != std::string::npos; line = stop + 1) {
    char* dash = nullptr;
    const uintptr_t low = std::strtoull(&maps[line], &dash, 16);
    if (start < low || start >= std::strtoull(dash + 1, nullptr, 16)) continue;
    const size_t slash = maps.find('/', line);
    if (slash >= stop) break;
    std::string_view path(&maps[slash], stop - slash);
    constexpr std::string_view kDeleted = " (deleted)";
    if (path.ends_with(kDeleted)) path.remove_suffix(kDeleted.size());
    return std::string(path);
  }
  return name;
}

void for_each_module(const std::function<void(const Module&)>& visit) {
  Module module;
  walk([&](const dl_phdr_info& info) {
    std::string name = std::move(module.name);  // its storage serves again
    module = without_name(info);
    module.name = std::move(name.assign(info.dlpi_name));
    visit(module);
    return false;
  });
}

std::optional<Module> module_at(const void* address) {
  std::optional<Module> found;
  walk([&](const dl_phdr_info& info) {
    Module module = without_name(info);
    if (!module.contains(address)) return false;
    module.name = info.dlpi_name;
    found = std::move(module);
    return true;
  });
  return found;
}

char* own_name() {
  static constinit std::atomic<char*> name{nullptr};
  if (name != nullptr) return name;
  if (const auto own = module_at(&name)) name = strdup(own->name.c_str());
  return name;
}

bool is_mapped(const void* address) {
  const auto page_size = static_cast<uintptr_t>(getpagesize());
  unsigned char resident = 0;
  return mincore(reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(address) / page_size * page_size), 1, &resident) ==
         0;
}

bool under_valgrind() {
  bool found = false;
  for_each_module([&](const Module& module) { found |= module.name.find("/vgpreload_core") != std::string::npos; });
  return found;
}

Generation generation() {
  Generation now;
  walk([&](const dl_phdr_info& info) {
    now = {info.dlpi_adds, info.dlpi_subs};
    return true;
  });
  return now;
}

void NewModules::for_each(const std::function<void(const Module&)>& visit) const {
  // The outer walk holds the loader's recursive lock, so the counts and the list agree. New modules come last in it.
  walk([&](const dl_phdr_info& first) {
    const unsigned long long added = first.dlpi_adds - loads_seen_;
    unsigned long long left = 0;
    walk([&](const dl_phdr_info& /*info*/) {
      ++left;
      return false;
    });
    for_each_module([&](const Module& module) {
      if (left-- <= added) visit(module);
    });
    return true;
  });
}

bool rebind(const Module& module, void** slot, void* target) {
  if ((module.permissions_at(slot) & PF_W) == 0) return false;
  const auto page_size = static_cast<uintptr_t>(getpagesize());
  const auto page_of = [page_size](uintptr_t address) { return address / page_size * page_size; };
  const uintptr_t page = page_of(reinterpret_cast<uintptr_t>(slot));
  const ElfW(Phdr)* relro = module.segment(PT_GNU_RELRO);
  const bool read_only = relro != nullptr && page >= page_of(module.bias + relro->p_vaddr) &&
                         page < page_of(module.bias + relro->p_vaddr + relro->p_memsz);
  if (read_only && mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ | PROT_WRITE) != 0) return false;
  __atomic_store_n(slot, target, __ATOMIC_RELEASE);
  if (read_only) mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ);
  return true;
}

}  // namespace gpuleak::loader
