#include "interpose/hooks/writable_code.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <span>
#include <utility>

namespace gpuleak::hooks {
namespace {

bool set_protection(WritableCode::Pages pages, int protection) {
  return mprotect(reinterpret_cast<void*>(pages.start), pages.end - pages.start, protection) == 0;
}

void publish_code(uintptr_t address, const Code& code) {
  __builtin___clear_cache(reinterpret_cast<char*>(address), reinterpret_cast<char*>(address + code.size));
}

}  // namespace

uintptr_t page_size() { return static_cast<uintptr_t>(getpagesize()); }

WritableCode::Pages WritableCode::pages_of(uintptr_t address, size_t size) {
  return {page_of(address), page_of(address + size - 1) + page_size()};
}

bool WritableCode::include(Pages pages) {
  const auto covers = [&](Pages open) { return open.start <= pages.start && pages.end <= open.end; };
  if (std::ranges::any_of(std::span(open_).first(count_), covers)) return true;
  if (count_ == open_.size()) protect();
  if (!set_protection(pages, PROT_READ | PROT_WRITE | PROT_EXEC)) return false;
  open_[count_++] = pages;
  return true;
}

bool WritableCode::write_unused(uintptr_t address, const Code& code) {
  if (!include(pages_of(address, code.size))) return false;
  std::memcpy(reinterpret_cast<void*>(address), code.bytes.data(), code.size);
  publish_code(address, code);
  return true;
}

bool WritableCode::write_atomically(uintptr_t address, const Code& code) {
  if (!lies_in_one_word(address, code) || !include(pages_of(address, code.size))) return false;
  const size_t offset = address % sizeof(uint64_t);
  auto* word = reinterpret_cast<uint64_t*>(address - offset);
  uint64_t changed = *word;
  std::memcpy(reinterpret_cast<char*>(&changed) + offset, code.bytes.data(), code.size);
  __atomic_store_n(word, changed, __ATOMIC_SEQ_CST);
  publish_code(address, code);
  return true;
}

void WritableCode::protect() {
  for (const Pages pages : std::span(open_).first(std::exchange(count_, 0)))
    set_protection(pages, PROT_READ | PROT_EXEC);
}

}  // namespace gpuleak::hooks
