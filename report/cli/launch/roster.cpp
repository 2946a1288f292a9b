#include "report/cli/launch/roster.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "report/evidence/evidence.h"
#include "report/system/files.h"
#include "report/system/host.h"

namespace gpuleak::cli {

namespace fs = std::filesystem;

Roster::Roster(fs::path folder, Launch launch)
    : folder_(std::move(folder)), launch_(std::move(launch)), rank_(launch_.rank.value_or(0)) {
  const std::string job = launch_.rank ? launch_.job : fmt::format("{}.{}", report::host_name(), getpid());
  std::error_code ignored;
  for (int attempt = 1;; ++attempt) {
    run_ = fmt::format("{}-{}", job, attempt);
    if (!fs::exists(file(rank_, "run"), ignored) && report::create_file(file(rank_, "started"), "")) return;
  }
}

Roster::~Roster() { sign_out(); }

fs::path Roster::file(int64_t rank, std::string_view extension) const {
  return folder_ / fmt::format("{}.{}.{}", run_, rank, extension);
}

void Roster::sign_out() const { unlink(file(rank_, "started").c_str()); }

bool Roster::finish(std::string_view run_file_text) {
  report::replace_file(file(rank_, "run"), run_file_text);
  sign_out();
  if (!launch_.rank) return true;
  if (!launch_.ranks) {
    // Without the job's size, a rank that has yet to start cannot be foreseen: better two reports than none.
    return std::ranges::none_of(report::names_in(folder_), [&](const std::string& name) {
      return name.starts_with(run_ + ".") && name.ends_with(".started");
    });
  }
  // Starting at its neighbour, an early wrapper soon meets a rank that is not done.
  std::error_code ignored;
  for (int64_t step = 1; step < *launch_.ranks; ++step) {
    if (!fs::exists(file((rank_ + step) % *launch_.ranks, "run"), ignored)) return false;
  }
  return report::create_file(folder_ / (run_ + ".merged"), "");
}

}  // namespace gpuleak::cli
