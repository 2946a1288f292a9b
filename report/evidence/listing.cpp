// Which files there are to read.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "report/evidence/evidence.h"
#include "report/format/input_error.h"
#include "report/format/report_folder.h"
#include "report/format/variables.h"
#include "report/system/files.h"
#include "report/system/memory.h"

namespace gpuleak::report {
namespace {

namespace fs = std::filesystem;

bool is_evidence(std::string_view name) {
  return std::ranges::any_of(std::array{".ledger", ".json", ".pointer", ".marker", ".run"},
                             [&](const char* end) { return name.ends_with(end); });
}

// HOST.PID.json. A program may well write other JSON into the folder of a run.
bool is_named_like_record(std::string_view name) {
  name = name.substr(0, name.rfind('.'));
  const size_t dot = name.rfind('.');
  return dot != std::string_view::npos && name.find_first_not_of("0123456789", dot + 1) == std::string_view::npos;
}

bool is_run_folder(const fs::path& path) {
  std::error_code ignored;
  return path.filename().string().starts_with("gpuleak.") && fs::is_directory(path, ignored);
}

class Lister {
 public:
  explicit Lister(const Selection& selection) : selection_(selection) {}

  void add(const fs::path& path) {
    const AllocationWatch watch;
    std::error_code error;
    if (fs::is_directory(path, error)) {
      const fs::directory_iterator probe(path, error);
      if (!error && !add_folder(path)) {
        complain(
            path,
            "holds no report: the preload never loaded, or no process used CUDA; check LD_PRELOAD and GPULEAK_DIR");
      }
    } else if (!error && path.filename() != kIgnoreFile) {
      add_file(path.has_parent_path() ? path.parent_path() : ".", path, false);
    }
    if (error == std::errc::no_such_file_or_directory) {
      complain(path, "no such file or folder; a run leaves none if the preload never loaded or no process used CUDA");
    } else if (error) {
      complain(path, "cannot be read: " + error.message());
    }
  }

  Listing finish() && {
    for (auto& [key, entry] : entries_)
      (entry.document.ends_with(".run") ? listing_.runs : listing_.others).push_back(std::move(entry));
    return std::move(listing_);
  }

 private:
  void complain(const fs::path& path, std::string_view why) {
    listing_.problems.push_back({Cause::no_report, fmt::format("{}: {}", path.string(), why)});
  }

  bool add_folder(const fs::path& folder) {
    const std::vector<std::string> names = names_in(folder);
    const bool one_run = !selection_.run_id.empty();
    const auto is_record = [](const std::string& name) {
      return is_evidence(name) && (!name.ends_with(".json") || is_named_like_record(name));
    };
    bool found = false;
    // A folder that only gathers the folders of runs, as a CI job's artifacts do.
    if (!one_run && std::ranges::none_of(names, is_record)) {
      for (const std::string& name : names) {
        if (is_run_folder(folder / name) && !fs::is_symlink(folder / name)) found |= add_folder(folder / name);
      }
      if (found) return true;
    }
    for (const std::string& name : names) {
      if (!(one_run ? is_record(name) : is_evidence(name)) || selection_.earlier.contains(name)) continue;
      add_file(folder, folder / name, true);
      found = true;
    }
    return found;
  }

  // A file that is named twice, or through two paths, is read once.
  void add_file(const fs::path& folder, const fs::path& file, bool in_folder) {
    if (folder != last_folder_) {
      std::error_code error;
      last_folder_ = folder;
      real_folder_ = fs::canonical(folder, error);
      if (error) real_folder_ = folder;
    }
    const fs::path extension = file.extension();
    const bool of_process = extension == ".ledger" || extension == ".pointer" || extension == ".json";
    Entry& entry = entries_[real_folder_ / (of_process ? file.stem() : file.filename())];
    (extension == ".ledger" ? entry.ledger : extension == ".pointer" ? entry.pointer : entry.document) = file;
    entry.in_folder = in_folder;
  }

  const Selection& selection_;
  Listing listing_;
  std::map<std::string, Entry> entries_;
  fs::path last_folder_;
  fs::path real_folder_;
};

}  // namespace

std::vector<std::string> names_in(const fs::path& folder) {
  const AllocationWatch watch;
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator at(folder, error), end; !error && at != end; at.increment(error))
    names.push_back(at->path().filename());
  return names;
}

Listing list_evidence(const std::vector<fs::path>& paths, const Selection& selection) {
  Lister lister(selection);
  for (const fs::path& path : paths) lister.add(path);
  return std::move(lister).finish();
}

std::vector<fs::path> paths_or_newest_run(const std::vector<std::string>& given) {
  if (!given.empty()) return {given.begin(), given.end()};
  if (const std::string folder = environment_variable(variable::kDir.name); !folder.empty()) return {folder};
  std::vector<fs::path> runs;
  for (const std::string& name : names_in(".")) {
    if (is_run_folder(name)) runs.emplace_back(name);
  }
  if (runs.empty()) {
    throw InputError(
        "no report: there is no gpuleak.* folder here. Name the folder of a run, or make one with `gpuleak run -- "
        "PROGRAM`");
  }
  return {std::ranges::max(runs, {}, [](const fs::path& run) { return std::pair(fs::last_write_time(run), run); })};
}

}  // namespace gpuleak::report
