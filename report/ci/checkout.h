// CI systems put a finding beside its line only if the path is relative to the top of the repository.
#pragma once
#include <cstdint>
#include <map>
#include <string>

#include "report/render/renderer.h"

namespace gpuleak::ci {

struct Location {
  std::string path;  // not escaped; never empty
  uint32_t line = 1;
  bool inside = false;  // the path is relative to the checkout
};

class Checkout {
 public:
  // --source-root, or else the first of these that holds a finding's line: the git checkout around the working
  // directory, the CI job's folder, the checkout around that line's file, the working directory.
  Checkout(const report::Report& report, const report::RenderOptions& options);

  // The given options, with this checkout as the source root.
  [[nodiscard]] const report::RenderOptions& options() const { return options_; }

  // The frame must have a file.
  [[nodiscard]] Location locate(const report::Frame& frame) const;

  // Its site or, if that is outside the checkout, the nearest caller inside. Without lines, the binary.
  [[nodiscard]] Location locate(const report::Finding& finding) const;

 private:
  bool try_root(const std::string& root, const report::Report& report);

  report::RenderOptions options_;
  mutable std::map<std::string, std::string> relative_paths_;  // empty for a file outside
};

}  // namespace gpuleak::ci
