// A pool that tells gpuleak.h of its pieces. It hands out the latest piece that came back, if that is as large.
#pragma once
#include "../../../interpose/include/gpuleak.h"
#include "../order/order_case.h"

#include <map>

class Pool {
 public:
  explicit Pool(char* memory, const char* name = "pool") : next_(memory), name_(name) {}

  [[gnu::noinline]] char* take(size_t bytes = kBytes) {
    char* piece = next_;
    if (!spare_.empty() && sizes_[spare_.back()] == bytes) {
      piece = spare_.back();
      spare_.pop_back();
    } else {
      next_ += sizes_[piece] = bytes;
    }
    announce(piece, bytes);
    return piece;
  }

  [[gnu::noinline]] void give(char* piece) {
    gpuleak_pool_free(name_, piece);
    spare_.push_back(piece);
  }

 private:
  [[gnu::noinline]] void announce(const char* piece, size_t bytes) const { gpuleak_pool_alloc(name_, piece, bytes); }

  char* next_;
  const char* name_;
  std::map<char*, size_t> sizes_;
  std::vector<char*> spare_;
};

struct Slab {
  char* memory = device_block(256 * MiB);
  ~Slab() { MUST(cudaFree(memory)); }
};
