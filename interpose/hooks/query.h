// A function of the driver that the recorder calls for itself, and that an older driver may lack.
#pragma once
#include "interpose/hooks/driver.h"

namespace gpuleak::hooks {

template <class Pointer>
class Query {
 public:
  constexpr Query() = default;
  void find(const char* name) {
    if (function_ == nullptr) function_ = reinterpret_cast<Pointer>(driver_function(name));
  }
  bool exists() const { return function_.load(std::memory_order_relaxed) != nullptr; }
  template <class... Args>
  CUresult status(Args... args) const {
    const Pointer function = function_.load(std::memory_order_relaxed);
    return function != nullptr ? function(args...) : CUDA_ERROR_NOT_SUPPORTED;
  }
  // True on success.
  template <class... Args>
  bool operator()(Args... args) const {
    return status(args...) == CUDA_SUCCESS;
  }

 private:
  std::atomic<Pointer> function_{nullptr};
};

}  // namespace gpuleak::hooks
