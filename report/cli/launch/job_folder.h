// Gives a job's ranks one default folder, though each may have its own program and working directory.
#pragma once
#include <filesystem>
#include <optional>

#include "report/cli/launch/locked_file.h"
#include "report/format/launcher.h"

namespace gpuleak::cli {

// The first rank writes its choice in a note under ~/.cache/gpuleak/jobs/. The note counts only while a rank holds a
// lock on it, so that of a killed job misleads nobody. Where a note cannot be kept or followed, each rank has its way.
class JobFolder {
 public:
  JobFolder(std::filesystem::path proposal, const Launch& launch);
  JobFolder(const JobFolder&) = delete;
  JobFolder& operator=(const JobFolder&) = delete;
  ~JobFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  // As a rank leaves. The note goes once it has served every rank, so that their next commands choose anew.
  void leave(bool every_rank_came);

 private:
  // False if it is worth trying again.
  bool agree();
  [[nodiscard]] bool note_is_current() const;

  std::filesystem::path path_;
  std::filesystem::path note_path_;
  std::optional<LockedFile> note_;
};

// Makes a report folder and each missing one above it. What goes wrong shows when the folder is used.
void make_named_folder(const std::filesystem::path& folder);

}  // namespace gpuleak::cli
