#include "interpose/hooks/code_patcher.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

namespace gpuleak::hooks {
namespace {

// A cell holds the entry to the hook, then the moved instructions and the jump back.
constexpr size_t kCellSize = 64;
constexpr size_t kTrampolineOffset = 32;

uintptr_t distance(uintptr_t a, uintptr_t b) { return std::max(a, b) - std::min(a, b); }

bool map_page(uintptr_t page) {
  // Without MAP_FIXED the address is a wish, which never displaces anything.
  void* wanted = reinterpret_cast<void*>(page);
  void* mapped = mmap(wanted, page_size(), PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped != wanted && mapped != MAP_FAILED) syscall(SYS_munmap, mapped, page_size());
  return mapped == wanted;
}

// Whole instructions that make up at least `wanted` bytes; 0 if one of them cannot be moved.
size_t movable_prefix(const uint8_t* instructions, size_t wanted) {
  size_t length = 0;
  while (length < wanted) {
    const size_t next = movable_length(instructions + length);
    if (next == 0) return 0;
    length += next;
  }
  return length;
}

}  // namespace

bool CodePatcher::divert(Diversion& diversion, WritableCode& code, OthersAreAsleep others_are_asleep) {
  const auto* instructions = static_cast<const uint8_t*>(diversion.function);
  const auto function = reinterpret_cast<uintptr_t>(instructions);
  const size_t first = movable_length(instructions);
  const uintptr_t cell = first != 0 ? reserve_cell(function) : 0;
  if (cell == 0) return false;

  Code jump = near_jump(function, cell);
  size_t moved = movable_prefix(instructions, jump.size);
  const bool is_alone = others_are_asleep == nullptr;
  if (moved != first && !(is_alone && moved != 0 && WritableCode::lies_in_one_word(function, jump))) {
    if (build_island(instructions, cell)) {
      moved = first;
      jump.size = 1;
    } else if (moved == 0 || is_alone || !others_are_asleep()) {
      return false;
    }
  }

  const uintptr_t trampoline = cell + kTrampolineOffset;
  Code resume;
  resume.append(instructions, moved);
  const Code back = near_jump(trampoline + moved, function + moved);
  resume.append(back.bytes.data(), back.size);
  diversion.original = reinterpret_cast<void*>(trampoline);
  return code.write_unused(cell, tagged_jump(&diversion, runtime_hook())) && code.write_unused(trampoline, resume) &&
         code.write_atomically(function, jump);
}

void* CodePatcher::make_entry(Diversion& diversion, WritableCode& code) {
  diversion.original = diversion.function;
  const uintptr_t cell = reserve_cell(0);
  return cell != 0 && code.write_unused(cell, tagged_jump(&diversion, runtime_hook())) ? reinterpret_cast<void*>(cell)
                                                                                       : nullptr;
}

uintptr_t CodePatcher::reserve_cell(uintptr_t near) {
  const bool usable = free_cell_ % page_size() != 0 && (near == 0 || distance(free_cell_, near) < kNearRange);
  if (!usable && near == 0) {
    void* page = mmap(nullptr, page_size(), PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) return 0;
    free_cell_ = reinterpret_cast<uintptr_t>(page);
  } else if (!usable) {
    free_cell_ = 0;
    // Below first: above a program lies its heap.
    for (uintptr_t away = 1 << 16; free_cell_ == 0; away = page_of(away + away / 8 + page_size())) {
      if (away >= kNearRange) return 0;
      if (away < near && map_page(page_of(near) - away)) {
        free_cell_ = page_of(near) - away;
      } else if (away > kNearRange / 4 && map_page(page_of(near) + away)) {
        free_cell_ = page_of(near) + away;
      }
    }
  }
  return std::exchange(free_cell_, free_cell_ + kCellSize);
}

bool CodePatcher::build_island(const uint8_t* function, uintptr_t cell) {
  const uintptr_t island = punned_target(function);
  const Code onward = far_jump(cell);
  return claim_island(island, onward.size) && WritableCode().write_unused(island, onward);
}

bool CodePatcher::claim_island(uintptr_t address, size_t size) {
  const auto taken = std::span(islands_).first(island_count_);
  const auto overlaps = [&](uintptr_t other) { return distance(other, address) < size; };
  if (taken.size() == islands_.size() || std::ranges::any_of(taken, overlaps)) return false;
  const uintptr_t first = page_of(address);
  const uintptr_t last = page_of(address + size - 1);
  const auto provide = [&](uintptr_t page) {
    const auto lies_in_it = [&](uintptr_t other) {
      return page_of(other) == page || page_of(other + size - 1) == page;
    };
    return std::ranges::any_of(taken, lies_in_it) || map_page(page);
  };
  if (!provide(first) || (last != first && !provide(last))) return false;
  islands_[island_count_++] = address;
  return true;
}

}  // namespace gpuleak::hooks
