#include "interpose/reach/foreign_blocks.h"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "interpose/loader/lookup.h"
#include "interpose/loader/modules.h"
#include "interpose/system/spin_lock.h"

namespace gpuleak::reach {
namespace {

// This library's own imports are rebound too, so these are called by address.
constinit struct {
  decltype(&::malloc) malloc;
  decltype(&::calloc) calloc;
  decltype(&::realloc) realloc;
  decltype(&::posix_memalign) posix_memalign;
  decltype(&::aligned_alloc) aligned_alloc;
  decltype(&::free) free;
} glibc{};

// A size that overflows stays too large.
size_t with_tag(size_t size) { return std::max(size, size + sizeof(uintptr_t)); }

uintptr_t& last_word(void* block, size_t size) { return static_cast<uintptr_t*>(block)[size / sizeof(uintptr_t) - 1]; }

void* tag(void* block) {
  if (block == nullptr) return nullptr;
  uintptr_t& word = last_word(block, malloc_usable_size(block));
  word = tag_for(reinterpret_cast<uintptr_t>(&word));
  return block;
}

// The size of a block that had a tag, or 0. The word may be another's data, so it is cleared only then.
size_t untag(void* block) {
  const size_t size = malloc_usable_size(block);
  if (size == 0) return 0;
  uintptr_t& word = last_word(block, size);
  if (word != tag_for(reinterpret_cast<uintptr_t>(&word))) return 0;
  word = 0;
  return size;
}

void* tagged_malloc(size_t size) { return tag(glibc.malloc(with_tag(size))); }

void* tagged_calloc(size_t count, size_t size) {
  size_t total = 0;
  return tag(glibc.calloc(1, __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : with_tag(total)));
}

void* tagged_realloc(void* block, size_t size) {
  if (block == nullptr) return tagged_malloc(size);
  const bool had_tag = untag(block) != 0;
  if (size == 0) return glibc.realloc(block, 0);
  void* moved = glibc.realloc(block, with_tag(size));
  if (moved == nullptr && had_tag) tag(block);
  return tag(moved);
}

int tagged_posix_memalign(void** block, size_t alignment, size_t size) {
  const int error = glibc.posix_memalign(block, alignment, with_tag(size));
  if (error == 0) tag(*block);
  return error;
}

void* tagged_aligned_alloc(size_t alignment, size_t size) {
  return tag(glibc.aligned_alloc(alignment, with_tag(size)));
}

// The driver reads some blocks after it has freed them, even for correct programs, so their contents must stay.
void untagging_free(void* block) {
  untag(block);
  glibc.free(block);
}

// The program may get this block next, and what it leaves unwritten would pass for a pointer of its own.
void wiping_free(void* block) {
  constexpr size_t kLargestWiped = 2048;
  if (const size_t size = untag(block); size != 0 && size <= kLargestWiped) std::memset(block, 0, size);
  glibc.free(block);
}

// A debugging mode of glibc's puts its own bytes before or after a block.
bool blocks_are_plain() {
  void* volatile block = std::malloc(40);
  if (block == nullptr) return false;
  const bool plain = glibc_size_of(block) == malloc_usable_size(block);
  std::free(block);
  return plain;
}

bool find_glibc_heap() {
  std::optional<loader::ElfImage> first;
  loader::for_each_module([&](const loader::Module& module) {
    const loader::ElfImage image = module.image();
    if (loader::is_ours(reinterpret_cast<void*>(module.start))) return;
    if (!first && (image.find("malloc") != nullptr || image.find("free") != nullptr)) first = image;
  });
  if (!first || !loader::starts_with(first->soname(), "libc.so") || loader::under_valgrind() || !blocks_are_plain())
    return false;
  const auto find = [&]<class Function>(Function*& function, const char* name) {
    return (function = reinterpret_cast<Function*>(first->find(name))) != nullptr;
  };
  return find(glibc.malloc, "malloc") && find(glibc.calloc, "calloc") && find(glibc.realloc, "realloc") &&
         find(glibc.posix_memalign, "posix_memalign") && find(glibc.aligned_alloc, "aligned_alloc") &&
         find(glibc.free, "free");
}

bool rebind_allocation(const loader::Module& module, void (*release)(void*)) {
  // A tag must not outlast its block, so releases come first.
  const std::pair<const char*, void*> replacements[] = {
      {"free", reinterpret_cast<void*>(release)},
      {"realloc", reinterpret_cast<void*>(tagged_realloc)},
      {"malloc", reinterpret_cast<void*>(tagged_malloc)},
      {"calloc", reinterpret_cast<void*>(tagged_calloc)},
      {"posix_memalign", reinterpret_cast<void*>(tagged_posix_memalign)},
      {"aligned_alloc", reinterpret_cast<void*>(tagged_aligned_alloc)}};
  bool all = true;
  for (const auto& replacement : replacements) {
    module.image().for_each_slot([&](const char* name, const auto& /*symbol*/, void** slot) {
      if (all && loader::compare(name, replacement.first) == 0 && *slot != replacement.second)
        all = loader::rebind(module, slot, replacement.second);
    });
  }
  return all;
}

}  // namespace

void tag_foreign_blocks() {
  // Nobody waits for it, since a fork may have left it taken.
  static constinit system::SpinLock busy;
  const std::unique_lock lock(busy, std::try_to_lock);
  if (!lock || (glibc.free == nullptr && !find_glibc_heap())) return;
  loader::for_each_module([](const loader::Module& module) {
    if (loader::is_ours(reinterpret_cast<void*>(module.start))) rebind_allocation(module, wiping_free);
    if (loader::starts_with(module.image().soname(), "libcuda.so"))
      driver_is_tagged = rebind_allocation(module, untagging_free);
  });
}

}  // namespace gpuleak::reach
