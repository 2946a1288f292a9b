// Objects whose address is their handle. The most recently destroyed handle is the next one handed out.
#pragma once
#include <cuda.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <utility>

#include "tests/sim/driver/shards.h"

namespace sim {

// Has no destructor, and never frees a slot: other threads may still call while the process exits.
template <class Object>
class HandleTable {
 public:
  Object* create(Object object) {
    Slot* slot = take_slot();
    static_cast<Object&>(*slot) = std::move(object);
    slot->live_in.store(this, std::memory_order_release);
    return slot;
  }

  bool is_live(const Object* handle) const {
    constexpr std::uintptr_t kFirstMappedAddress = 4096;
    return reinterpret_cast<std::uintptr_t>(handle) >= kFirstMappedAddress &&
           static_cast<const Slot*>(handle)->live_in.load(std::memory_order_acquire) == this;
  }

  void destroy(Object* handle) {
    auto* slot = static_cast<Slot*>(handle);
    if (!slot->live_in.exchange(nullptr)) return;
    *handle = Object{};
    const std::lock_guard lock(slot->home->lock);
    slot->next_free = std::exchange(slot->home->free, slot);
  }

  // Newest first, so that the oldest handle of a sweep is the first to be reused.
  template <class Visit>
  void for_each(Visit visit) {
    for (Slot* slot = newest_.load(); slot; slot = slot->older) {
      if (is_live(slot)) visit(static_cast<Object*>(slot));
    }
  }

  void destroy_all_in(CUcontext context) {
    for_each([&](Object* object) {
      if (object->context == context) destroy(object);
    });
  }

 private:
  struct Shard;
  struct Slot : Object {
    std::atomic<const HandleTable*> live_in{nullptr};
    Shard* home = nullptr;
    Slot* next_free = nullptr;
    Slot* older = nullptr;
  };
  struct alignas(kCacheLine) Shard {
    SpinLock lock;
    Slot* free = nullptr;
  };

  Slot* take_slot() {
    Shard& shard = shards_[this_shard()];
    const std::lock_guard lock(shard.lock);
    if (shard.free) return std::exchange(shard.free, shard.free->next_free);
    auto* slot = new Slot;
    slot->home = &shard;
    while (!newest_.compare_exchange_weak(slot->older, slot)) {
    }
    return slot;
  }

  std::array<Shard, kShards> shards_{};
  std::atomic<Slot*> newest_{nullptr};
};

// The real driver follows a dead stream, event or graph exec into freed memory.
[[noreturn]] inline void crash_on_dead_handle() {
  volatile int* volatile nowhere = nullptr;
  *nowhere = 0;  // NOLINT(clang-analyzer-core.NullDereference)
  __builtin_trap();
}

}  // namespace sim
