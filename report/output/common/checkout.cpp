#include "report/output/common/checkout.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

namespace gpuleak::report {
namespace {

namespace fs = std::filesystem;

// A submodule or worktree has a .git file, so a .git folder further up is preferred.
std::string git_top(const fs::path& start) {
  std::string linked;
  for (fs::path folder = start; folder.has_relative_path(); folder = folder.parent_path()) {
    std::error_code ignored;
    const fs::file_status git = fs::status(folder / ".git", ignored);
    if (fs::is_directory(git))
      return linked.empty() || fs::exists(folder / ".gitmodules", ignored) ? folder.string() : linked;
    if (linked.empty() && fs::is_regular_file(git)) linked = folder;
  }
  return linked;
}

std::string path_below(const fs::path& root, const fs::path& file) {
  const fs::path relative = file.lexically_relative(root);
  return relative.empty() || *relative.begin() == ".." ? std::string() : relative.string();
}

std::string path_in_checkout(const fs::path& root, const fs::path& file) {
  // -ffile-prefix-map leaves relative paths, and Python has "<string>".
  if (file.is_relative())
    return file.native().starts_with('<') ? std::string() : path_below(".", file.lexically_normal());
  // GitHub shows nothing at a link, and the compiler may have reached the checkout through one.
  std::error_code ignored;
  const std::string resolved = path_below(fs::weakly_canonical(root, ignored), fs::weakly_canonical(file, ignored));
  return resolved.empty() ? path_below(root, file.lexically_normal()) : resolved;
}

}  // namespace

Checkout::Checkout(const Report& report, const RenderOptions& options) : options_(options) {
  if (options.source_root_given) return;
  const std::string& here = options.source_root;
  if (try_root(git_top(here), report)) return;
  for (const char* variable : {"GITHUB_WORKSPACE", "CI_PROJECT_DIR"}) {
    const char* folder = std::getenv(variable);
    if (folder != nullptr && try_root(folder, report)) return;
  }
  for (const Finding& finding : report.findings) {
    if (finding.site && try_root(git_top(fs::path(finding.site->file).parent_path()), report)) return;
  }
  options_ = options;
  relative_paths_.clear();
}

bool Checkout::try_root(const std::string& root, const Report& report) {
  if (!root.starts_with('/')) return false;
  options_.source_root = root;
  relative_paths_.clear();
  const auto inside = [&](const Finding& finding) { return locate(finding).inside; };
  return std::ranges::any_of(report.findings, inside) || std::ranges::any_of(report.baselined, inside) ||
         std::ranges::any_of(report.fixed, inside);
}

SourceLine Checkout::locate(const Frame& frame) const {
  const auto [entry, added] = relative_paths_.try_emplace(frame.file);
  if (added) entry->second = path_in_checkout(options_.source_root, frame.file);
  const bool inside = !entry->second.empty();
  return {inside ? entry->second : frame.file, std::max<uint32_t>(frame.line, 1), inside};
}

SourceLine Checkout::locate(const Finding& finding) const {
  const bool has_line = finding.site && !finding.site->file.empty();
  if (has_line && locate(*finding.site).inside) return locate(*finding.site);
  for (const TraceRef& trace : {finding.stacks.offending, finding.stacks.acquired}) {
    if (!trace) continue;
    for (const Frame& frame : trace->frames) {
      if (frame.role == Role::application && !frame.file.empty() && locate(frame).inside) return locate(frame);
    }
  }
  if (has_line) return locate(*finding.site);
  return {finding.site && !finding.site->module.empty() ? finding.site->module : "unknown"};
}

}  // namespace gpuleak::report
