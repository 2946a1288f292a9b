// The live contexts, each with the resources that will die with it.
#pragma once
#include <deque>
#include <unordered_map>

#include "interpose/model/shard.h"

namespace gpuleak::model {

struct Context {
  std::atomic<uint64_t> identity{0};  // 0 once destroyed; the object then waits to serve another context
  uint32_t number = 0;
  int16_t device = -1;
  std::array<Link, kShards> members;  // each under its shard's lock
};

class Contexts {
 public:
  // `identity` is not 0, and is never that of two live contexts.
  Context& open(uint64_t identity, int16_t device);
  Context* find(uint64_t identity);
  Context* find_by_number(uint32_t number);
  bool none_live();

  // Takes a context out of use, so that it can be swept; null if unknown. `recycle` follows the sweep.
  Context* close(uint64_t identity);
  void recycle(Context& context);

 private:
  std::mutex mutex_;
  std::unordered_map<uint64_t, Context*> live_;
  std::deque<Context> all_;
  std::vector<Context*> spare_;
  uint32_t opened_ = 0;
};

}  // namespace gpuleak::model
