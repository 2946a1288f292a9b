// A private report folder for a run whose records nobody needs afterwards.
#pragma once
#include <filesystem>

namespace gpuleak::cli {

class ScratchFolder {
 public:
  // Throws InputError.
  explicit ScratchFolder(const std::filesystem::path& parent);
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// The working directory, which a job's other nodes may share, or the temporary folder if that cannot be written.
std::filesystem::path writable_folder();

}  // namespace gpuleak::cli
