#include "interpose/hooks/library_shared.h"

#include <algorithm>
#include <unordered_map>

#include "interpose/hooks/stand_ins.h"
#include "interpose/loader/modules.h"
#include "report/format/known_libraries.h"

namespace gpuleak::hooks {
namespace {

struct Maker {
  uintptr_t module;
  bool is_library;
};

struct SharedValues {
  struct Holder {
    Maker maker;
    std::optional<Key> key;
  };

  // It calls the loader, so the mutex must not be held.
  Maker maker_at(const void* code) {
    const auto module = loader::module_at(code);
    if (!module) return {0, false};
    const std::lock_guard lock(mutex);
    const auto [known, is_new] = is_library.try_emplace(module->name);
    if (is_new) {
      const report::KnownLibraries libraries;
      const report::Library* library = libraries.of_module(module->name, [](std::string_view) { return false; });
      known->second = library != nullptr && library->role == report::Role::library;
    }
    return {module->start, known->second};
  }

  std::mutex mutex;
  std::unordered_map<Word, std::vector<Holder>> holders;
  std::unordered_map<std::string, bool> is_library;  // by module
};

}  // namespace

Key SharedHandle::made(LibraryCall& call, Word value) {
  auto& shared = state_of<SharedValues>(call.recorder());
  const Maker maker = shared.maker_at(call.origin);
  const std::lock_guard lock(shared.mutex);
  auto& holders = shared.holders[value];
  // The first is kept under the value itself, where a surplus destroy looks. It may still be on its way out.
  const bool first = holders.empty() && call.number_of(handle_key(value)) == 0;
  const Key key = first ? handle_key(value) : handle_key(Space::stand_in, new_object_number());
  holders.push_back({maker, call.nested ? std::nullopt : std::optional(key)});
  return key;
}

// A framework's handle is not the program's, and one that is kept on purpose is not meant while there is another.
std::optional<Key> SharedHandle::given(LibraryCall& call, Word value) {
  auto& shared = state_of<SharedValues>(call.recorder());
  const Maker caller = shared.maker_at(call.origin);
  const std::lock_guard lock(shared.mutex);
  const auto found = shared.holders.find(value);
  if (found == shared.holders.end()) return handle_key(value);
  const auto likelihood = [&](const SharedValues::Holder& holder) {
    bool kept = false;
    if (holder.key) call.tracker().amend(*holder.key, [&](const ledger::Slot& slot) { kept = slot.kept != 0; });
    return std::tuple(holder.maker.is_library == caller.is_library, !kept, holder.maker.module == caller.module);
  };
  auto& holders = found->second;
  const auto meant = std::ranges::max_element(holders.rbegin(), holders.rend(), {}, likelihood);
  const std::optional<Key> key = meant->key;
  holders.erase(std::next(meant).base());
  if (holders.empty()) shared.holders.erase(found);
  return key;
}

std::vector<Key> handles_sharing(const recorder::Recorder& recorder, Word value) {
  auto& shared = state_of<SharedValues>(recorder);
  const std::lock_guard lock(shared.mutex);
  const auto found = shared.holders.find(value);
  if (found == shared.holders.end()) return {};
  std::vector<Key> keys;
  for (const SharedValues::Holder& holder : found->second) {
    if (holder.key && !holder.maker.is_library) keys.push_back(*holder.key);
  }
  std::ranges::reverse(keys);
  return keys;
}

std::unordered_map<uint64_t, uint64_t> shared_handle_values(const recorder::Recorder& recorder) {
  auto& shared = state_of<SharedValues>(recorder);
  const std::lock_guard lock(shared.mutex);
  std::unordered_map<uint64_t, uint64_t> values;
  for (const auto& [value, holders] : shared.holders) {
    for (const SharedValues::Holder& holder : holders) {
      if (holder.key) values[holder.key->value] = value;
    }
  }
  return values;
}

}  // namespace gpuleak::hooks
