// Turns addresses into a module and an offset, which still mean something after the module is unloaded.
#pragma once
#include <map>
#include <shared_mutex>

#include "interpose/ledger/ledger.h"
#include "interpose/loader/modules.h"

namespace gpuleak::stack {

class ModuleMap {
 public:
  explicit ModuleMap(ledger::Ledger& ledger) : ledger_(ledger) {}

  // Catches up with the loader; true if anything had changed.
  bool refresh();
  // Leaves out this library's own frames.
  void translate(std::span<void* const> addresses, std::vector<ledger::NativeFrame>& frames);

 private:
  struct Entry {
    loader::Module module;
    std::string build_id;
    ledger::Id stored = 0;  // once a frame lies in it
  };

  ledger::Id store(Entry& entry);

  ledger::Ledger& ledger_;
  std::atomic<uint64_t> changes_seen_{0};
  std::shared_mutex mutex_;
  std::vector<Entry> entries_;  // by address
  std::map<uintptr_t, uintptr_t> vacated_;
  std::mutex stored_mutex_;
  std::map<std::pair<ledger::Id, ledger::Id>, ledger::Id> stored_;
};

}  // namespace gpuleak::stack
