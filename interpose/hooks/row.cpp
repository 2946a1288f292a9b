#include "interpose/hooks/row.h"

#include <dlfcn.h>

#include <algorithm>

#include "interpose/hooks/driver_types.h"
#include "interpose/hooks/stubs.h"
#include "interpose/loader/lookup.h"

namespace gpuleak::hooks {
namespace {

constexpr const char* kNames[] = {
#define ROW(name, ...) (name),
#include "interpose/hooks/rows.def"
};

constexpr auto kRowsByName = [] {
  std::array<uint16_t, std::size(kNames)> rows{};
  for (size_t row = 0; row < rows.size(); ++row) rows[row] = static_cast<uint16_t>(row);
  std::sort(rows.begin(), rows.end(), [](uint16_t a, uint16_t b) { return loader::compare(kNames[a], kNames[b]) < 0; });
  return rows;
}();

// In kRowsByName: where this name is, or would be.
constexpr size_t place_by_name(const char* name) {
  size_t low = 0;
  for (size_t high = kRowsByName.size(); low < high;) {
    const size_t middle = (low + high) / 2;
    if (loader::compare(kNames[kRowsByName[middle]], name) < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// -1 if no row has the name.
constexpr int number_of_row(const char* name) {
  const size_t place = place_by_name(name);
  return place < kRowsByName.size() && loader::compare(kNames[kRowsByName[place]], name) == 0 ? kRowsByName[place] : -1;
}

#define RELEASE(name) static_assert(number_of_row(name) >= 0, "there is no row for " name);
#include "interpose/hooks/rows.def"

void* stub_of(const Row& row, size_t lane) { return stub(static_cast<size_t>(&row - table().data()) * kLanes + lane); }

// Whether lane 0 forwards to `real`. Everyone then holds the same stub, so a tool that patches it sees every call.
bool export_leads_to(Row& row, void* real) {
  if (row.binding == Binding::caller) return false;
  void* target = row.targets[0];
  if (target != nullptr) return target == real;
  const auto definer = loader::module_at(real);
  const bool is_drivers = definer && loader::starts_with(definer->image().soname(), "libcuda.so");
  const bool unrivalled = is_drivers && loader::definitions_behind_us(row.name.text).sole() == real;
  void* next = unrivalled ? real : loader::quiet_dlsym(RTLD_NEXT, row.name.text);
  if (next == nullptr && !is_drivers) return false;
  if (next == nullptr) next = real;
  return (row.targets[0].compare_exchange_strong(target, next) ? next : target) == real;
}

bool may_be_cuda_library(const loader::Module& module) {
  return std::ranges::any_of(std::array{"libcu", "libnccl", "libnvshmem", "libnvjpeg"},
                             [&](const char* start) { return module.name.find(start) != std::string::npos; });
}

bool two_releases_are_loaded() {
  std::vector<int> definitions(table().size());
  bool two = false;
  loader::for_each_module([&](const loader::Module& module) {
    if (!may_be_cuda_library(module)) return;
    const loader::ElfImage image = module.image();
    for (size_t i = 0; i < table().size(); ++i) {
      const Row& row = table()[i];
      if (row.binding == Binding::caller && image.find_function(row.name.text) != nullptr) two |= ++definitions[i] > 1;
    }
  });
  return two;
}

// Spares a library's frequent calls the search of every module, for as long as none is loaded or unloaded.
struct SoleDefinition {
  const Row* row;
  loader::Generation generation;
  void* target;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local std::array<SoleDefinition, 8> sole_definitions{};

}  // namespace

Row* find_row(const char* name) {
  const int number = number_of_row(name);
  return number >= 0 ? &table()[static_cast<size_t>(number)] : nullptr;
}

std::span<const uint16_t> rows_starting_with(const char* name) {
  const auto* first = kRowsByName.begin() + place_by_name(name);
  return {first, std::find_if(first, kRowsByName.end(),
                              [&](uint16_t row) { return !loader::starts_with(kNames[row], name); })};
}

void* resolve_target(Row& row, const void* caller) {
  const loader::Generation now = loader::generation();
  SoleDefinition& recent = sole_definitions[static_cast<size_t>(&row - table().data()) % sole_definitions.size()];
  if (recent.row == &row && recent.generation == now) return recent.target;
  const int error = errno;
  const loader::Definitions definitions = loader::definitions_behind_us(row.name.text);
  void* target = definitions.sole();
  if (target != nullptr && row.binding == Binding::caller) recent = {&row, now, target};
  if (target == nullptr) target = loader::definition_for(caller, row.name.text);
  if (target == nullptr) target = definitions.first;  // a tail call may have hidden the true caller
  if (row.binding == Binding::caller) {
    separate_library_releases(now);
  } else if (void* known = nullptr; !row.targets[0].compare_exchange_strong(known, target)) {
    target = known;
  }
  errno = error;
  return target;
}

void* export_of(const Row& row) { return stub_of(row, 0); }

void* wrap(Row& row, void* real) {
  if (real == nullptr || loader::is_ours(real)) return real;
  if (export_leads_to(row, real)) return stub_of(row, 0);
  for (size_t lane = 1; lane < kLanes; ++lane) {
    if (row.targets[lane] == real) return stub_of(row, lane);
  }
  for (size_t lane = 1; lane < kLanes; ++lane) {
    void* target = nullptr;
    if (row.targets[lane].compare_exchange_strong(target, real) || target == real) return stub_of(row, lane);
  }
  if (recorder::Recorder* recorder = recorder::Recorder::current()) {
    recorder->mark_calls_missed("a CUDA function has more definitions than can be watched");
  }
  return real;
}

void drop_unloaded_targets() {
  std::vector<std::pair<std::atomic<void*>*, void*>> maybe_unloaded;
  for (Row& row : table()) {
    for (std::atomic<void*>& lane : row.targets) {
      if (void* target = lane) maybe_unloaded.emplace_back(&lane, target);
    }
  }
  if (maybe_unloaded.empty()) return;
  loader::for_each_module([&](const loader::Module& module) {
    std::erase_if(maybe_unloaded, [&](const auto& lane) { return module.contains(lane.second); });
  });
  for (auto& [lane, target] : maybe_unloaded) {
    // Code that a wrapper generated lies in no module either, but is still mapped.
    if (!loader::is_mapped(target)) lane->compare_exchange_strong(target, nullptr);
  }
}

void separate_library_releases(loader::Generation now) {
  static constinit loader::NewModules added;
  if (!added.any(now)) return;
  added.mark_seen(now);
  if (!two_releases_are_loaded()) return;
  struct Import {
    loader::Module module;
    Row* row;
    void** slot;
  };
  std::vector<Import> imports;
  loader::for_each_module([&](const loader::Module& module) {
    module.image().for_each_import([&](const char* name, void** slot) {
      Row* row = find_row(name);
      if (row == nullptr || row->binding != Binding::caller) return;
      const bool still_lazy = module.contains(*slot);
      if (still_lazy || *slot == stub_of(*row, 0)) imports.push_back({module, row, slot});
    });
  });
  for (const Import& import : imports) {
    const char* name = import.row->name.text;
    if (!loader::is_ours(loader::quiet_dlsym(RTLD_DEFAULT, name))) continue;  // an earlier preload comes first
    void* lane = wrap(*import.row, loader::definition_for(import.slot, name));
    if (lane == nullptr) continue;
    // Inside a visit, so that the module cannot be unloaded meanwhile.
    loader::for_each_module([&](const loader::Module& module) {
      if (module.start == import.module.start && module.name == import.module.name)
        loader::rebind(module, import.slot, lane);
    });
  }
}

}  // namespace gpuleak::hooks
