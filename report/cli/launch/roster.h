// How the wrappers of a job's ranks agree on a run's name and on who reports, with no message and no waiting.
// Each has RUN.RANK.started while its program runs, and RUN.RANK.run afterwards. The one that reports makes RUN.merged.
#pragma once
#include <filesystem>
#include <string>

#include "report/format/launcher.h"

namespace gpuleak::cli {

class Roster {
 public:
  // A job that comes to the same folder again gets a new name. Throws InputError.
  Roster(std::filesystem::path folder, Launch launch);
  Roster(const Roster&) = delete;
  Roster& operator=(const Roster&) = delete;
  ~Roster();

  [[nodiscard]] const std::string& run_name() const { return run_; }

  // True if this wrapper is the last. Throws InputError.
  bool finish(std::string_view run_file_text);

 private:
  [[nodiscard]] std::filesystem::path file(int64_t rank, std::string_view extension) const;
  void sign_out() const;

  std::filesystem::path folder_;
  Launch launch_;
  int64_t rank_;
  std::string run_;
};

}  // namespace gpuleak::cli
