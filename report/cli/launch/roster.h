// How the wrappers of a job's ranks agree on a run and on who reports it, through files in the run's folder.
//
//   RUN.RANK.started  shows that the wrapper is alive; see presence.h
//   RUN.RANK.run      its program has ended
//   RUN.merged        made by the wrapper that reports, when every rank has ended
//   RUN.closed        the same when some are missing; also marks what a killed job left
//
// A wrapper leaves in silence only after it has written its .run and then seen either another that is alive and has
// not, or another's claim to report. So a run always has a live wrapper until it is reported, and one without is dead.
#pragma once
#include <cstdint>
#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "report/cli/launch/presence.h"
#include "report/format/launcher.h"

namespace gpuleak::cli {

struct RunFolder {
  std::filesystem::path path;
  bool automatic = false;  // each run gets a new one: PATH, PATH.2 and so on
};

// $GPULEAK_RANK_WAIT. Throws InputError.
Seconds rank_wait();

// Whether wrappers meet through it. Such a file is no evidence.
bool is_roster_file(const std::filesystem::path& file);

class Roster {
 public:
  // Joins the first run of the job that is under way and lacks this rank, or else starts one. Throws InputError.
  Roster(const RunFolder& folder, Launch launch, Seconds wait);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] const std::string& run_name() const { return run_; }

  // True if this wrapper must report. If no other is running, it waits for those that have not started, unless its
  // program `failed` or a held signal asks it to stop. Throws InputError.
  bool finish(std::string_view run_file_text, bool failed);
  [[nodiscard]] bool every_rank_came() const { return never_came(read_roll()).empty(); }

 private:
  struct Roll {
    std::set<int32_t> started;
    std::set<int32_t> ended;
    bool merged = false;
    bool closed = false;
    bool other_files = false;

    [[nodiscard]] bool has(int32_t rank) const { return started.contains(rank) || ended.contains(rank); }
    bool operator==(const Roll&) const = default;
  };

  [[nodiscard]] std::filesystem::path file(int32_t rank, std::string_view extension) const;
  [[nodiscard]] bool claim(std::string_view extension) const;
  [[nodiscard]] Roll read_roll() const;
  [[nodiscard]] bool any_alive(const std::set<int32_t>& ranks) const;
  [[nodiscard]] Seconds touch_period() const;
  [[nodiscard]] bool can_join(bool wants_own_folder) const;
  [[nodiscard]] bool another_is_running(Roll& roll) const;
  [[nodiscard]] std::vector<int32_t> never_came(const Roll& roll) const;

  Launch launch_;
  int32_t rank_;
  Seconds wait_;
  std::filesystem::path folder_;
  std::string run_;
  std::unique_ptr<Presence> presence_;
};

}  // namespace gpuleak::cli
