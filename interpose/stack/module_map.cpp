#include "interpose/stack/module_map.h"

#include <algorithm>

#include "interpose/loader/lookup.h"
#include "interpose/stack/unwinder.h"

namespace gpuleak::stack {

bool ModuleMap::refresh() {
  const loader::Generation generation = loader::generation();
  const uint64_t changes = generation.loads + generation.unloads;
  if (changes == changes_seen_) return false;
  std::vector<Entry> loaded;
  loader::for_each_module([&](const loader::Module& module) { loaded.push_back({module, module.build_id()}); });
  const auto start_of = [](const Entry& entry) { return entry.module.start; };
  std::ranges::sort(loaded, {}, start_of);

  const std::lock_guard lock(mutex_);
  if (changes <= changes_seen_) return false;
  for (const Entry& old : entries_) {
    const auto now = std::ranges::lower_bound(loaded, old.module.start, {}, start_of);
    if (now != loaded.end() && now->module.start == old.module.start && now->module.name == old.module.name &&
        now->build_id == old.build_id) {
      now->stored = old.stored;
    } else if (old.stored != 0) {
      vacated_[old.module.start] = std::max(vacated_[old.module.start], old.module.end);
    }
  }
  for (const Entry& entry : loaded) {
    const auto overlaps = [&](const auto& range) {
      return range.first < entry.module.end && entry.module.start < range.second;
    };
    if (std::ranges::none_of(vacated_, overlaps)) continue;
    abandon_libunwind();
    vacated_.clear();
  }
  entries_ = std::move(loaded);
  changes_seen_ = changes;
  return true;
}

void ModuleMap::translate(std::span<void* const> addresses, std::vector<ledger::NativeFrame>& frames) {
  frames.clear();
  const std::shared_lock lock(mutex_);
  Entry* entry = nullptr;
  for (void* pointer : addresses) {
    if (loader::is_ours(pointer)) continue;
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    if (entry == nullptr || !entry->module.contains(pointer)) {
      const auto after = std::ranges::upper_bound(entries_, address, {}, [](const Entry& e) { return e.module.start; });
      entry = after != entries_.begin() && std::prev(after)->module.contains(pointer) ? &*std::prev(after) : nullptr;
    }
    frames.push_back(entry != nullptr ? ledger::NativeFrame{address - entry->module.bias, store(*entry)}
                                      : ledger::NativeFrame{address, 0});
  }
}

ledger::Id ModuleMap::store(Entry& entry) {
  if (const ledger::Id known = ledger::observe(entry.stored); known != 0) return known;
  const std::pair key{ledger_.text(entry.module.absolute_path()), ledger_.text(entry.build_id)};
  const std::lock_guard lock(stored_mutex_);
  ledger::Id& id = stored_[key];
  if (id == 0) id = ledger_.append(ledger::Module{{}, key.first, key.second}).id;
  ledger::publish(entry.stored, id);
  return id;
}

}  // namespace gpuleak::stack
