// A range of addresses that the GPU's work can name, with that work. It outlives its resource and serves another.
#pragma once
#include <bit>
#include <memory>
#include <optional>

#include "interpose/model/incidents.h"
#include "interpose/model/order.h"

namespace gpuleak::model {

class Block;

// In a register: a launch would stall on loading what it had just stored byte by byte.
constexpr ledger::Work make_work(WorkKind kind, Id name = 0, Doubt doubt = Doubt::none, uint8_t argument = 0,
                                 uint8_t begin = 0) {
  static_assert(offsetof(ledger::Work, kind) == 4 && offsetof(ledger::Work, doubt) == 5 &&
                offsetof(ledger::Work, begin) == 7);
  return std::bit_cast<ledger::Work>(name | static_cast<uint64_t>(kind) << 32 | static_cast<uint64_t>(doubt) << 40 |
                                     uint64_t{argument} << 48 | uint64_t{begin} << 56);
}

struct Access {
  Moment moment = 0;
  ledger::Work work{};
};

// One allocation, for those who must know of its end even after its address has a new owner.
struct Life {
  std::atomic<Block*> block{nullptr};  // while it lives; never for host memory that CUDA does not know
  std::atomic<bool> ended{false};
  std::atomic<Id> released{0};
  std::atomic<bool> swept{false};       // with its context
  std::atomic<bool> given_anew{false};  // its address, to a node of a graph that cannot be told
  Subject subject;

  Subject as_released() const {
    Subject released_subject = subject;
    released_subject.released = released;
    return released_subject;
  }
};

// On cache lines of its own, since its neighbours may be other threads'.
class alignas(64) Block {
 public:
  uint64_t start() const { return start_.load(std::memory_order_relaxed); }
  uint64_t end() const { return start() + bytes_.load(std::memory_order_relaxed); }
  Resource resource() const { return resource_.load(std::memory_order_relaxed); }
  int16_t device() const { return device_.load(std::memory_order_relaxed); }

  // It differs for each allocation that it serves.
  uint32_t version() const { return version_.load(std::memory_order_relaxed); }
  // Whether a pool has handed out any pieces of it, or several.
  bool is_cut() const { return cuts_.load(std::memory_order_relaxed) != 0; }
  bool is_often_cut() const { return cuts_.load(std::memory_order_relaxed) >= 4; }
  void count_cut() {
    if (!is_often_cut()) cuts_.store(cuts_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
  // Returns whether some work had named it before.
  bool mark_used() {
    const bool was_used = used_.load(std::memory_order_relaxed);
    if (!was_used) used_.store(true, std::memory_order_relaxed);
    return was_used;
  }

  // It takes no lock.
  bool is_live_at(uint64_t address) const {
    const uint32_t version = version_.load(std::memory_order_acquire);
    return version % 2 == 1 &&
           address - start_.load(std::memory_order_acquire) < bytes_.load(std::memory_order_acquire) &&
           version == version_.load(std::memory_order_relaxed);
  }

  // Only the latest of each queue is kept. While the queue stays the same it takes no lock, so a race may lose one.
  void note(Order& order, Access access) {
    Latest& latest = latest_[access.work.doubt != Doubt::none];
    const Moment earlier = latest.moment.load(std::memory_order_relaxed);
    if (earlier != 0 && queue_number(earlier) != queue_number(access.moment)) [[unlikely]]
      return displace(order, latest, access);
    latest.store(access);
  }
  // Whether any access was on another queue than this moment's. It takes no lock.
  bool has_access_beside(Moment moment) const;
  // The first that passes, those without doubt first.
  std::optional<Access> find_access(const std::function<bool(Access)>& test);

  // What it is, or was last.
  Subject subject();
  bool was_swept();
  // Null unless it is live.
  std::shared_ptr<Life> life();
  bool has_life() const { return has_life_.load(std::memory_order_relaxed); }

 private:
  friend class Blocks;
  friend class Piece;
  friend class Pieces;

  struct Latest {
    std::atomic<Moment> moment{0};
    std::atomic<ledger::Work> work{};

    Access load() const { return {moment.load(std::memory_order_relaxed), work.load(std::memory_order_relaxed)}; }
    void store(Access access) {
      work.store(access.work, std::memory_order_relaxed);
      moment.store(access.moment, std::memory_order_relaxed);
    }
  };
  struct Rare {
    std::vector<Access> earlier;  // of other queues than the latest
    std::shared_ptr<Life> life;
  };

  [[gnu::noinline]] void displace(Order& order, Latest& latest, Access access);
  // The caller of the rest holds the lock.
  bool is_live() const { return version_.load(std::memory_order_relaxed) % 2 == 1; }
  Subject describe() const;
  Rare& rare();
  void begin(const Subject& subject);
  void begin_at(const Subject& subject);
  void end_life(Id stack, bool swept);
  void set_live(bool live);

  std::atomic<uint32_t> version_{0};  // odd while it is live
  std::atomic<Resource> resource_{Resource::unknown};
  system::SpinLock lock_;
  std::atomic<bool> has_earlier_{false};
  std::atomic<bool> used_{false};
  std::atomic<uint64_t> start_{0};
  std::atomic<uint64_t> bytes_{0};  // 0 while it is not in the index
  std::array<Latest, 2> latest_;    // without doubt and with, so that a doubtful access hides no sure one
  std::unique_ptr<Rare> rare_;
  Id acquired_ = 0;
  Id released_ = 0;
  Id label_ = 0;
  std::atomic<int16_t> device_{-1};
  bool long_dead_ = false;
  bool swept_ = false;
  std::atomic<uint8_t> cuts_{0};
  std::atomic<bool> has_life_{false};
};

}  // namespace gpuleak::model
