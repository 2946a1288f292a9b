#include "interpose/hooks/row.h"

#include <dlfcn.h>

#include "interpose/hooks/stubs.h"
#include "interpose/loader/lookup.h"
#include "interpose/loader/modules.h"

namespace gpuleak::hooks {
namespace {

void* stub_of(const TableEntry& entry, size_t lane) {
  return stub(static_cast<size_t>(&entry - table().data()) * kLanes + lane);
}

// Whether lane 0 forwards to `real`. Everyone then holds the same stub, so a tool that patches it sees every call.
bool export_leads_to(Row& row, void* real) {
  if (row.binding == Binding::caller) return false;
  void* target = row.targets[0];
  if (target != nullptr) return target == real;
  const auto definer = loader::module_at(real);
  const bool is_drivers = definer && loader::starts_with(definer->image().soname(), "libcuda.so");
  const bool unrivalled = is_drivers && loader::sole_definition(row.name.text) == real;
  void* next = unrivalled ? real : loader::quiet_dlsym(RTLD_NEXT, row.name.text);
  if (next == nullptr && !is_drivers) return false;
  if (next == nullptr) next = real;
  return (row.targets[0].compare_exchange_strong(target, next) ? next : target) == real;
}

bool may_be_cuda_library(const loader::Module& module) {
  return module.name.find("libcu") != std::string::npos || module.name.find("libnccl") != std::string::npos;
}

bool two_releases_are_loaded() {
  std::vector<int> definitions(table().size());
  bool two = false;
  loader::for_each_module([&](const loader::Module& module) {
    if (!may_be_cuda_library(module)) return;
    const loader::ElfImage image = module.image();
    for (size_t i = 0; i < table().size(); ++i) {
      const Row& row = *table()[i].row;
      if (row.binding == Binding::caller && image.find_function(row.name.text) != nullptr) two |= ++definitions[i] > 1;
    }
  });
  return two;
}

}  // namespace

const TableEntry* find_row(const char* name) {
  if (!loader::starts_with(name, "cu") && !loader::starts_with(name, "nccl") && !loader::starts_with(name, "_ZN3c10")) {
    return nullptr;
  }
  for (const TableEntry& entry : table()) {
    if (loader::compare(entry.row->name.text, name) == 0) return &entry;
  }
  return nullptr;
}

void* resolve_target(Row& row, const void* caller) {
  const int error = errno;
  void* target = loader::sole_definition(row.name.text);
  if (target == nullptr) target = loader::definition_for(caller, row.name.text);
  if (target == nullptr) target = loader::any_definition(row.name.text);
  if (row.binding == Binding::caller) {
    separate_library_releases();
  } else if (void* known = nullptr; !row.targets[0].compare_exchange_strong(known, target)) {
    target = known;
  }
  errno = error;
  return target;
}

void* export_of(const TableEntry& entry) { return stub_of(entry, 0); }

void* wrap(const TableEntry& entry, void* real) {
  if (real == nullptr || loader::is_ours(real)) return real;
  Row& row = *entry.row;
  if (export_leads_to(row, real)) return stub_of(entry, 0);
  for (size_t lane = 1; lane < kLanes; ++lane) {
    if (row.targets[lane] == real) return stub_of(entry, lane);
  }
  for (size_t lane = 1; lane < kLanes; ++lane) {
    void* target = nullptr;
    if (row.targets[lane].compare_exchange_strong(target, real) || target == real) return stub_of(entry, lane);
  }
  if (recorder::Recorder* recorder = recorder::Recorder::current()) {
    recorder->ledger.mark_incomplete("a CUDA function has more definitions than can be watched");
  }
  return real;
}

void drop_unloaded_targets() {
  std::vector<std::pair<std::atomic<void*>*, void*>> suspects;
  for (const TableEntry& entry : table()) {
    for (std::atomic<void*>& lane : entry.row->targets) {
      if (void* target = lane) suspects.emplace_back(&lane, target);
    }
  }
  if (suspects.empty()) return;
  loader::for_each_module([&](const loader::Module& module) {
    std::erase_if(suspects, [&](const auto& suspect) { return module.contains(suspect.second); });
  });
  for (auto& [lane, target] : suspects) {
    // Code that a wrapper generated lies in no module either, but is still mapped.
    if (!loader::is_mapped(target)) lane->compare_exchange_strong(target, nullptr);
  }
}

void separate_library_releases() {
  static constinit std::atomic<unsigned long long> loads_seen{0};
  const unsigned long long loads = loader::generation().loads;
  if (loads_seen.exchange(loads) == loads || !two_releases_are_loaded()) return;
  struct Import {
    loader::Module module;
    const TableEntry* entry;
    void** slot;
  };
  std::vector<Import> imports;
  loader::for_each_module([&](const loader::Module& module) {
    module.image().for_each_import([&](const char* name, void** slot) {
      const TableEntry* entry = find_row(name);
      if (entry == nullptr || entry->row->binding != Binding::caller) return;
      const bool still_lazy = module.contains(*slot);
      if (still_lazy || *slot == stub_of(*entry, 0)) imports.push_back({module, entry, slot});
    });
  });
  for (const Import& import : imports) {
    const char* name = import.entry->row->name.text;
    if (!loader::is_ours(loader::quiet_dlsym(RTLD_DEFAULT, name))) continue;  // an earlier preload comes first
    void* lane = wrap(*import.entry, loader::definition_for(import.slot, name));
    if (lane == nullptr) continue;
    // Inside a visit, so that the module cannot be unloaded meanwhile.
    loader::for_each_module([&](const loader::Module& module) {
      if (module.start == import.module.start && module.name == import.module.name)
        loader::rebind(module, import.slot, lane);
    });
  }
}

}  // namespace gpuleak::hooks
