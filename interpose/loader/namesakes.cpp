#include "interpose/loader/namesakes.h"

#include <vector>

#include "interpose/loader/lookup.h"

namespace gpuleak::loader {
namespace {

struct Reference {
  std::string name;
  bool to_variable;
  void** slot;
};

std::vector<Reference> caught_in(const NewModules& modules) {
  std::vector<Reference> caught;
  modules.for_each([&](const Module& module) {
    module.image().for_each_address([&](const char* name, const ElfW(Sym) & symbol, void** slot) {
      if (!is_ours(*slot) || is_ours(slot)) return;
      const bool to_variable = ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT;
      const bool optional = symbol.st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) == STB_WEAK;
      if (to_variable || (optional && !starts_with(name, "gpuleak"))) caught.push_back({name, to_variable, slot});
    });
  });
  return caught;
}

}  // namespace

void restore_namesakes(Generation now) {
  static constinit NewModules added;
  if (!added.any(now)) return;
  // Another thread's dlopen may still be binding those modules, and any call of the loader waits for it.
  quiet_dlsym(nullptr, "dlsym");
  for (const Reference& reference : caught_in(added)) {
    void* meant = definition_for(reference.slot, reference.name.c_str());
    if (reference.to_variable ? meant == nullptr : meant != nullptr) continue;
    // Inside a visit, so that the module cannot be unloaded meanwhile.
    for_each_module([&](const Module& module) {
      if (module.contains(reference.slot) && is_ours(*reference.slot)) rebind(module, reference.slot, meant);
    });
  }
  added.mark_seen(now);
}

}  // namespace gpuleak::loader
