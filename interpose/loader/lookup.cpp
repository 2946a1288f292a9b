#include "interpose/loader/lookup.h"

#include <dlfcn.h>

#include "interpose/loader/modules.h"

// The linker defines both for each module.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[], _end[];  // NOLINT

namespace gpuleak::loader {
namespace {

bool is_our_map(const link_map& map) { return map.l_ld == _DYNAMIC; }

void* libc_definition(const char* name) {
  for (const link_map* map = _r_debug.r_map; map != nullptr; map = map->l_next) {
    const ElfImage image(*map);
    if (!starts_with(image.soname(), "libc.so") && !starts_with(image.soname(), "libdl.so")) continue;
    if (void* found = image.find(name)) return found;
  }
  return nullptr;
}

const link_map* map_of(const void* address) {
  Dl_info info;
  link_map* map = nullptr;
  return dladdr1(address, &info, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP) != 0 ? map : nullptr;
}

// Among the module and its dependencies, which is where one loaded with RTLD_LOCAL finds its own.
void* local_definition(const void* caller, const char* name) {
  const std::optional<Module> module = module_at(caller);
  if (!module || module->name.empty() || is_ours(caller)) return nullptr;
  void* handle = dlopen(module->name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) {
    dlerror();
    return nullptr;
  }
  void* found = quiet_dlsym(handle, name);
  reinterpret_cast<int (*)(void*)>(libc_definition("dlclose"))(handle);
  return is_ours(found) ? nullptr : found;
}

}  // namespace

void* next_startup_definition(const char* name) {
  const link_map* map = _r_debug.r_map;
  while (map != nullptr && !is_our_map(*map)) map = map->l_next;
  for (map = map != nullptr ? map->l_next : nullptr; map != nullptr; map = map->l_next) {
    if (void* found = ElfImage(*map).find(name)) return found;
  }
  return libc_definition(name);
}

bool is_ours(const void* address) {
  const auto* byte = static_cast<const char*>(address);
  return byte >= __ehdr_start && byte < _end;
}

bool next_from_caller_is_ours(const void* caller, const char* name) {
  // A module's code lies between its load address and its dynamic section.
  const auto address = reinterpret_cast<uintptr_t>(caller);
  bool after_caller = false;
  for (const link_map* map = _r_debug.r_map; map != nullptr; map = map->l_next) {
    if (is_our_map(*map)) return after_caller;
    if (after_caller && ElfImage(*map).find(name) != nullptr) return false;
    after_caller |= address >= map->l_addr && address < reinterpret_cast<uintptr_t>(map->l_ld);
  }
  return false;
}

bool precedes_us(const void* address) { return next_from_caller_is_ours(address, ""); }

bool defines(const void* address, const char* name) {
  const link_map* map = map_of(address);
  return map != nullptr && ElfImage(*map).find(name) != nullptr;
}

void* libc_dlsym(void* handle, const char* name) {
  static constinit std::atomic<void*> real{nullptr};
  if (real == nullptr) real = libc_definition("dlsym");
  // A tail call would make glibc search from our caller's place.
  void* volatile found = reinterpret_cast<void* (*)(void*, const char*)>(real.load())(handle, name);
  return found;
}

void* quiet_dlsym(void* handle, const char* name) {
  void* found = libc_dlsym(handle, name);
  if (found == nullptr) dlerror();
  return found;
}

void* definition_for(const void* caller, const char* name) {
  void* global = quiet_dlsym(RTLD_NEXT, name);
  if (global == nullptr) return local_definition(caller, name);
  // Of two releases of one library, the caller's symbol version picks the one that it was linked with.
  const link_map* definer = map_of(global);
  if (definer == nullptr || !ElfImage(*definer).versions_its_symbols()) return global;
  void* local = local_definition(caller, name);
  const link_map* other = local != nullptr ? map_of(local) : nullptr;
  return other != nullptr && compare(ElfImage(*other).soname(), ElfImage(*definer).soname()) != 0 ? local : global;
}

// What precedes us in the search order has had its turn.
Definitions definitions_behind_us(const char* name) {
  Definitions found;
  bool behind = false;
  for_each_module([&](const Module& module) {
    void* function = behind ? module.image().find_function(name) : nullptr;
    if (function != nullptr && found.count++ == 0) found.first = function;
    behind |= module.contains(__ehdr_start);
  });
  return found;
}

}  // namespace gpuleak::loader
