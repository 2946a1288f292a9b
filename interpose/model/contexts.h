// The live contexts, each with the resources that will die with it.
#pragma once
#include <deque>
#include <unordered_map>

#include "interpose/model/shard.h"

namespace gpuleak::model {

struct Context {
  // A cache line each, since threads that use different shards change them at once.
  struct alignas(64) Members : Link {};

  std::atomic<uint64_t> identity{0};  // 0 once destroyed; the object then waits to serve another context
  uint32_t number = 0;
  int16_t device = -1;
  // Tells its texture and surface numbers from those of other live contexts. A successor gets the same, so that a
  // number from before a reset is still recognised.
  int16_t numbering = -1;
  Context* primary = nullptr;  // of a green context: the owner of all that is acquired under it, but for streams
  std::array<Members, kShards> members;  // each under its shard's lock

  Context& owner() { return primary != nullptr ? *primary : *this; }
};

class Contexts {
 public:
  // `identity` is not 0, and is never that of two live contexts.
  Context& open(uint64_t identity, int16_t device, Context* primary = nullptr);
  Context* find(uint64_t identity);
  Context* find_by_number(uint32_t number);
  bool none_live();
  // The only live one, if there is just one.
  Context* sole() const { return sole_.load(std::memory_order_acquire); }
  // While this is false, every stream is on the GPU of the current context.
  bool on_several_gpus() const { return on_several_gpus_.load(std::memory_order_relaxed); }

  // Takes a context out of use, so that it can be swept; null if unknown. `recycle` follows the sweep.
  Context* close(uint64_t identity);
  void recycle(Context& context);

 private:
  int16_t free_numbering(int16_t device) const;
  void find_sole();

  std::atomic<bool> on_several_gpus_{false};
  std::atomic<Context*> sole_{nullptr};
  std::mutex mutex_;
  std::unordered_map<uint64_t, Context*> live_;
  std::deque<Context> all_;
  std::vector<Context*> spare_;
  uint32_t opened_ = 0;
};

}  // namespace gpuleak::model
