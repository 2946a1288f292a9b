#include "report/cli/io/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

namespace gpuleak::cli {
namespace {

constexpr std::chrono::milliseconds kRedraw(150);
constexpr size_t kWidth = 30;
constexpr size_t kLongestLine = 70;
// So many files take a while on any network file system.
constexpr size_t kManyFiles = 1000;

}  // namespace

Progress::Progress(size_t total, bool wanted) : total_(total), enabled_(wanted && isatty(STDERR_FILENO) != 0) {
  if (total < kManyFiles) next_ = std::chrono::steady_clock::now() + 2 * kRedraw;
}

Progress::~Progress() {
  if (drawn_) std::fputs(fmt::format("\r{:{}}\r", "", kLongestLine).c_str(), stderr);
}

void Progress::advance() {
  ++done_;
  const auto now = std::chrono::steady_clock::now();
  if (!enabled_ || now < next_) return;
  next_ = now + kRedraw;
  drawn_ = true;
  std::fputs(
      fmt::format("\rmerging [{:<{}}] {}/{}", std::string(kWidth * done_ / total_, '#'), kWidth, done_, total_).c_str(),
      stderr);
}

}  // namespace gpuleak::cli
