#include "interpose/model/kernel.h"

#include <algorithm>

namespace gpuleak::model {
namespace {

constexpr uint32_t kWordBytes = sizeof(uint64_t);

}  // namespace

Kernel::Kernel(Id name, std::vector<Parameter> parameters) : name_(name), parameters_(std::move(parameters)) {
  for (size_t number = 0; number < parameters_.size(); ++number) {
    const auto [start, bytes] = parameters_[number];
    bytes_ = std::max(bytes_, start + bytes);
    if (start % kWordBytes != 0) continue;
    const Role role = bytes == kWordBytes ? Role::whole : Role::in_struct;
    for (uint32_t offset = 0; offset + kWordBytes <= bytes; offset += kWordBytes)
      (role == Role::whole ? words_ : resting_)
          .push_back({{static_cast<uint16_t>(number), static_cast<uint16_t>(offset)}, role, 0});
  }
  whole_words_ = static_cast<uint16_t>(words_.size());
  has_words_ = !words_.empty() || !resting_.empty();
}

// In each of the first launches, and then now and again.
void Kernel::review(const KernelArguments& arguments, Blocks& blocks, BlockCache& cache) {
  constexpr uint8_t kEarlyReviews = 16;
  constexpr uint8_t kLaunchesBetween = 30;  // with the next, a prime, so that no short cycle of launches escapes
  if (reviews_ == 0) meet(arguments, blocks, cache);
  if (reviews_ < kEarlyReviews) ++reviews_;
  launches_until_review_ = reviews_ < kEarlyReviews ? 0 : kLaunchesBetween;
  std::erase_if(resting_, [&](const Word& word) {
    const auto value = load<uint64_t>(arguments, word.place);
    if (value == 0 || (word.role == Role::whole && !blocks.find(cache, value).live)) return false;
    whole_words_ += word.role == Role::whole ? 1 : 0;
    words_.insert(std::ranges::upper_bound(words_, word.place, std::less(), &Word::place), word);
    return true;
  });
}

// The more of a struct is no pointer, the more room it has for leftovers, and the more launches it takes to be sure.
void Kernel::meet(const KernelArguments& arguments, Blocks& blocks, BlockCache& cache) {
  constexpr uint32_t kMostLessons = 32;
  constexpr size_t kMostCounts = 16;
  std::vector<uint32_t> other_words(parameters_.size());
  uint32_t pointers = 0;
  for (const Word& word : resting_) {
    const Found found = blocks.find(cache, load<uint64_t>(arguments, word.place));
    ++(found.live && !found.between_pieces ? pointers : other_words[word.place.parameter]);
  }
  for (Word& word : resting_)
    word.lessons = static_cast<uint8_t>(std::min(other_words[word.place.parameter] + 1, kMostLessons));
  for (size_t number = 0; number < parameters_.size() && pointers != 0; ++number) {
    for (uint32_t offset = 0; offset < parameters_[number].bytes; offset += sizeof(uint32_t)) {
      const Place place{static_cast<uint16_t>(number), static_cast<uint16_t>(offset)};
      const uint32_t value = load_count(arguments, place);
      if (value != 0 && value <= pointers && counts_.size() < kMostCounts) counts_.push_back({place, value});
    }
  }
}

uint32_t Kernel::load_count(const KernelArguments& arguments, Place place) const {
  const uint32_t left = parameters_[place.parameter].bytes - place.offset;
  return left >= sizeof(uint32_t) ? load<uint32_t>(arguments, place) : load<uint32_t>(arguments, place, left);
}

bool Kernel::counts_have_held(const KernelArguments& arguments) {
  bool held = true;
  std::erase_if(counts_, [&](Count& count) {
    const uint32_t value = load_count(arguments, count.place);
    held &= value >= count.highest;
    count.highest = std::max(count.highest, value);
    return value > bytes_ / kWordBytes;  // too large to count slots
  });
  return held;
}

std::optional<Found> Kernel::find_numbered(uint64_t number, Blocks& blocks, BlockCache& cache, int16_t numbering) {
  const auto find = [&](Resource kind) {
    return blocks.find_anywhere(cache, Blocks::address_of_number(kind, object_address(number, numbering)));
  };
  const Found texture = find(Resource::texture_object);
  const Found surface = find(Resource::surface_object);
  if (!texture.live && !surface.live) return std::nullopt;
  if (texture.live && surface.live) return Found();  // nothing says which is meant
  return texture.live ? texture : surface;
}

}  // namespace gpuleak::model
