#include "interpose/loader/namesakes.h"

#include <vector>

#include "interpose/loader/lookup.h"
#include "interpose/loader/modules.h"

namespace gpuleak::loader {
namespace {

struct Reference {
  std::string name;
  bool to_variable;
  void** slot;
};

// The loader adds modules at the end of its list.
std::vector<Reference> caught_in_latest(unsigned long long count) {
  unsigned long long left = 0;
  for_each_module([&](const Module&) { ++left; });
  std::vector<Reference> caught;
  for_each_module([&](const Module& module) {
    if (left != 0 && left-- > count) return;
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

void restore_namesakes() {
  static constinit std::atomic<unsigned long long> loads_seen{0};
  const unsigned long long seen = loads_seen;
  const unsigned long long loads = generation().loads;
  if (loads <= seen) return;
  // Another thread's dlopen may still be binding those modules, and any call of the loader waits for it.
  quiet_dlsym(nullptr, "dlsym");
  constexpr unsigned long long kLoadedMeanwhile = 8;
  for (const Reference& reference : caught_in_latest(generation().loads - seen + kLoadedMeanwhile)) {
    void* meant = definition_for(reference.slot, reference.name.c_str());
    if (reference.to_variable ? meant == nullptr : meant != nullptr) continue;
    // Inside a visit, so that the module cannot be unloaded meanwhile.
    for_each_module([&](const Module& module) {
      if (module.contains(reference.slot) && is_ours(*reference.slot)) rebind(module, reference.slot, meant);
    });
  }
  loads_seen = loads;
}

}  // namespace gpuleak::loader
