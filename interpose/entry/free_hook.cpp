// libc's free. Every call of it in the process comes here, so all but a few are passed on after a load or two.
#include <algorithm>

#include "interpose/loader/lookup.h"
#include "interpose/loader/modules.h"
#include "interpose/model/free_filter.h"
#include "interpose/reach/foreign_blocks.h"
#include "interpose/recorder/call.h"

namespace gpuleak::entry {
namespace {

using checks::FreedHostMemory;
using model::free_filter;

void find_next_and_free(void* block) noexcept;
constinit std::atomic<void (*)(void*) noexcept> next_free{find_next_and_free};

void find_next_and_free(void* block) noexcept {
  next_free = loader::NextDefinition<void(void*) noexcept>("free").get();
  next_free.load()(block);
}

// Some allocators of a site's own serve malloc from managed or pinned memory.
bool heap_is_never_cudas() {
  const std::optional<loader::Module> owner = loader::module_at(reinterpret_cast<void*>(next_free.load()));
  constexpr std::array kAllocators{"libc.so", "libjemalloc", "libtcmalloc", "libmimalloc",
                                   "libasan", "liblsan",     "libtsan",     "libclang_rt"};
  return owner && std::ranges::any_of(kAllocators, [&](const char* name) {
           return loader::starts_with(owner->image().soname(), name);
         });
}

// Only a block of the heap has a size before it, so that is read last.
std::optional<checks::HeapBlockFreed> if_it_matters(model::Tracker& tracker, void* block) {
  if (!tracker.follows_order()) return std::nullopt;
  checks::HeapBlockFreed freed{reinterpret_cast<uint64_t>(block), 0};
  if (FreedHostMemory::is_cudas(tracker, freed.start))
    return heap_is_never_cudas() ? std::optional(freed) : std::nullopt;
  freed.bytes = reach::size_of_block(block);
  return FreedHostMemory::is_in_use(tracker, freed) ? std::optional(freed) : std::nullopt;
}

[[gnu::noinline]] void examine_and_free(void* block) noexcept {
  std::optional<checks::HeapBlockFreed> freed;
  recorder::with_recorder([&](recorder::Recorder& recorder) { freed = if_it_matters(recorder.tracker, block); });
  if (freed) {
    static constinit recorder::CallName name{"free"};
    recorder::Call call(name);
    call.record([&] { call.tell(*freed); });
  }
  next_free.load()(block);
}

}  // namespace

// Under another name, so that the compiler does not take it for the built-in one.
[[gnu::visibility("default")]] void watched_free(void* block) noexcept __asm__("free");
void watched_free(void* block) noexcept {
  const auto address = reinterpret_cast<uint64_t>(block);
  if (free_filter.may_be_pointer(address) ||
      (free_filter.any_range() && block != nullptr && free_filter.may_hold_range(address, reach::size_of_block(block))))
      [[unlikely]]
    return examine_and_free(block);
  next_free.load(std::memory_order_relaxed)(block);
}

}  // namespace gpuleak::entry
