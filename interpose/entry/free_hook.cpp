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

void find_next_and_free(void* block);
constinit std::atomic<void (*)(void*)> next_free{find_next_and_free};

void find_next_and_free(void* block) {
  next_free = loader::NextDefinition<void(void*)>("free").get();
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

[[gnu::noinline]] void examine_and_free(void* block, uint64_t bytes) {
  const checks::HeapBlockFreed freed{reinterpret_cast<uint64_t>(block), bytes};
  bool matters = false;
  recorder::with_recorder([&](recorder::Recorder& recorder) {
    matters = FreedHostMemory::is_cudas(recorder.tracker, freed.start)
                  ? heap_is_never_cudas()
                  : FreedHostMemory::is_in_use(recorder.tracker, freed);
  });
  if (matters) {
    static constinit recorder::CallName name{"free"};
    recorder::Call call(name);
    call.record([&] { call.tell(freed); });
  }
  next_free.load()(block);
}

// Only a block of the heap has a size before it.
[[gnu::noinline]] void examine_pointer_and_free(void* block) {
  bool is_cudas = true;
  recorder::with_recorder([&](recorder::Recorder& recorder) {
    is_cudas = FreedHostMemory::is_cudas(recorder.tracker, reinterpret_cast<uint64_t>(block));
  });
  examine_and_free(block, is_cudas ? 0 : reach::size_of_block(block));
}

}  // namespace

// Under another name, so that the compiler does not take it for the built-in one.
[[gnu::visibility("default")]] void watched_free(void* block) noexcept __asm__("free");
void watched_free(void* block) noexcept {
  const auto address = reinterpret_cast<uint64_t>(block);
  if (free_filter.any() && block != nullptr) {
    if (free_filter.may_be_pointer(address)) [[unlikely]]
      return examine_pointer_and_free(block);
    if (free_filter.any_range()) {
      const uint64_t bytes = reach::size_of_block(block);
      if (free_filter.may_hold_range(address, bytes)) [[unlikely]]
        return examine_and_free(block, bytes);
    }
  }
  next_free.load(std::memory_order_relaxed)(block);
}

}  // namespace gpuleak::entry
