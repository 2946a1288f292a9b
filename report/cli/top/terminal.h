// The terminal as a full screen with single keys. It is put back on every way out: a return, an exception, a signal
// that ends the process, and a suspension.
#pragma once
#include <chrono>
#include <csignal>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpuleak::cli {

struct ScreenSize {
  size_t columns = 0;
  size_t lines = 0;
};

// Whether standard output is a terminal that can move its cursor.
bool has_full_screen();

// At most one may exist at a time.
class Terminal {
 public:
  Terminal();
  ~Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;

  static ScreenSize size();
  static void draw(const std::vector<std::string>& lines);

  // Returns what was typed, or nothing after a resize, a resumption or the timeout.
  std::string wait(std::chrono::milliseconds timeout);
  [[nodiscard]] bool hung_up() const { return hung_up_; }

 private:
  struct Handler {
    int signal;
    struct sigaction previous;
  };

  void handle(int signal, void (*handler)(int));

  std::vector<Handler> handlers_;
  sigset_t previous_mask_{};
  bool hung_up_ = false;
};

}  // namespace gpuleak::cli
