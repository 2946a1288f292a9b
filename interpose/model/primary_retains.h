// Retains of the GPUs' primary contexts. A release names only the GPU, so which retain it ends is inferred.
#pragma once
#include <map>
#include <vector>

#include "interpose/model/tracker.h"

namespace gpuleak::model {

class PrimaryRetains {
 public:
  // `code` is the address of the calling code.
  void retain(Tracker& tracker, const Caller& caller, int16_t device, uint64_t code);
  // Gives `end` the key of the retain that a release is taken to mean. False if there is none.
  bool release(int16_t device, uint64_t code, bool succeeded, const std::function<void(Key)>& end);
  std::optional<Key> last_released(int16_t device);

 private:
  struct Retainer {
    int16_t device;
    Id stack;
    uint64_t code;
    uint64_t count;
    Key key() const {
      return {Resource::context, uint64_t{1} << 63 | uint64_t{stack} << 16 | static_cast<uint16_t>(device)};
    }
  };

  std::mutex mutex_;
  std::vector<Retainer> retainers_;
  std::map<int16_t, Key> last_released_;
};

}  // namespace gpuleak::model
