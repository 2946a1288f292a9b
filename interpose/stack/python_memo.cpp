#include "interpose/stack/python_memo.h"

#include <algorithm>
#include <bit>

namespace gpuleak::stack {

// The words lie between this frame and the outermost, since the stack is as deep as when they were found.
__attribute__((no_sanitize("address", "thread"))) uint64_t PythonMemo::digest_of(const Entry& entry,
                                                                                 const Place& place) {
  const auto* words = static_cast<const uintptr_t*>(place.frame);
  uint64_t digest = 0;
  const auto add = [&](uint64_t value) { digest = (std::rotl(digest, 29) ^ value) * 0x9e3779b97f4a7c15; };
  const std::span places(entry.places);
  for (const uint16_t offset : places.first(entry.word_count)) add(words[offset]);
  for (const uint16_t index : places.subspan(entry.word_count, entry.code_count))
    add(index < place.codes.size() ? place.interpreter->fingerprint(place.codes[index]) : 0);
  return digest;
}

uint32_t PythonMemo::recall(const Place& place) {
  const auto fits = [&](uint16_t number) {
    return entries_[number].key == place.key && digest_of(entries_[number], place) == entries_[number].digest;
  };
  uint16_t number = entries_[latest_].successor;
  if (number == 0 || !fits(number)) {
    for (number = sets_[set_of(place.key)]; number != 0 && !fits(number);) number = entries_[number].same_set;
    entries_[latest_].successor = number;
  }
  latest_ = number;
  const Entry& next = entries_[entries_[number].successor];
  __builtin_prefetch(&next);
  __builtin_prefetch(&next.places[32]);
  return entries_[number].stack;
}

void PythonMemo::remember(const Place& place, std::span<const StackMemo::Word> words,
                          std::pair<uintptr_t, uintptr_t> interpreters_code, uint32_t stack) {
  constexpr size_t kMostInSet = 16;
  const auto* frame = static_cast<const uintptr_t*>(place.frame);
  if (words.empty() || words.back().place - frame > UINT16_MAX) return;
  std::vector<uint16_t> places;
  for (const StackMemo::Word& word : words) {
    const bool is_frame_pointer = word.value >= reinterpret_cast<uintptr_t>(frame) &&
                                  word.value <= reinterpret_cast<uintptr_t>(words.back().place);
    const bool is_interpreters = word.value >= interpreters_code.first && word.value < interpreters_code.second;
    if (!is_frame_pointer && !is_interpreters) places.push_back(static_cast<uint16_t>(word.place - frame));
  }
  Entry entry{.key = place.key, .stack = stack, .word_count = static_cast<uint8_t>(places.size())};
  for (size_t index = 0; index < place.codes.size(); ++index) {
    if (!place.interpreter->is_installed(place.codes[index])) places.push_back(static_cast<uint16_t>(index));
  }
  if (places.size() > entry.places.size()) return;
  std::ranges::copy(places, entry.places.begin());
  entry.code_count = static_cast<uint8_t>(places.size() - entry.word_count);
  entry.digest = digest_of(entry, place);

  if (entries_.size() == kMostEntries) {
    entries_.assign(1, {});
    sets_ = {};
    latest_ = 0;
  }
  uint16_t& first = sets_[set_of(place.key)];
  size_t length = 0;
  for (uint16_t number = first; number != 0; number = entries_[number].same_set) ++length;
  entry.same_set = length < kMostInSet ? first : 0;
  entries_.push_back(entry);
  first = static_cast<uint16_t>(entries_.size() - 1);
}

}  // namespace gpuleak::stack
