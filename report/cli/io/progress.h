// A bar on stderr, drawn only on a terminal and only once the work has taken a while.
#pragma once
#include <chrono>
#include <cstddef>

namespace gpuleak::cli {

class Progress {
 public:
  Progress(size_t total, bool wanted);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void advance();

 private:
  size_t total_;
  size_t done_ = 0;
  bool enabled_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace gpuleak::cli
