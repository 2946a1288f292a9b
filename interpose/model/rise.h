// Notices early that a site may be growing, so that its holder is looked for in time. The command decides if it does.
#pragma once
#include "interpose/model/types.h"

namespace gpuleak::model {

// What a framework's tensors and arrays lie in.
constexpr bool may_back_array(Resource resource) {
  return row_of(resource).in_pool || resource == Resource::pool_memory;
}

class RiseWatch {
 public:
  bool is_new_high(uint64_t bytes) const { return bytes > highest_; }

  // True if it is time for a look. The layers of one pass through a model reach new highs too, but within one turn.
  bool note_high(uint64_t bytes, const record::Progress& now) {
    constexpr uint8_t kHighsLikeTurn = 48;
    highest_ = bytes;
    const auto work = static_cast<uint32_t>(now.work + now.marks);
    if (rises_ == 0 || (now.turns != turns_ && work != work_) || ++highs_ == kHighsLikeTurn) {
      rises_ = std::min<uint8_t>(rises_ + 1, kEnoughRises);
      highs_ = 0;
      turns_ = now.turns;
      work_ = work;
    }
    return is_due(bytes);
  }

  // One that has begun later is explained along with the others.
  bool is_rising(uint64_t bytes) const { return rises_ >= kEnoughRises - 1 && bytes > highest_ / 2; }
  bool is_due(uint64_t bytes) const { return rises_ == kEnoughRises && bytes >= next_look_; }
  void note_look(uint64_t bytes) { next_look_ = std::max(next_look_, bytes + bytes / 2); }

 private:
  static constexpr uint8_t kEnoughRises = 3;

  uint64_t highest_ = 0;
  uint64_t next_look_ = 256 << 10;
  uint32_t turns_ = 0;
  uint32_t work_ = 0;
  uint8_t highs_ = 0;
  uint8_t rises_ = 0;
};

}  // namespace gpuleak::model
