// CI systems put a finding beside its line only if the path is relative to the top of the repository.
#pragma once
#include <cstdint>
#include <map>
#include <string>

#include "report/output/common/renderer.h"

namespace gpuleak::report {

struct SourceLine {
  std::string path;  // not escaped; never empty
  uint32_t line = 1;
  bool inside = false;  // the path is relative to the checkout
};

class Checkout {
 public:
  // --source-root, or else the first of these that holds a finding's line: the git checkout around the working
  // directory, the CI job's folder, the checkout around that line's file, the working directory.
  Checkout(const Report& report, const RenderOptions& options);

  // The given options, with this checkout as the source root.
  [[nodiscard]] const RenderOptions& options() const { return options_; }

  // The frame must have a file.
  [[nodiscard]] SourceLine locate(const Frame& frame) const;

  // Its site or, if that is outside the checkout, the nearest caller inside. Without lines, the binary.
  [[nodiscard]] SourceLine locate(const Finding& finding) const;

 private:
  bool try_root(const std::string& root, const Report& report);

  RenderOptions options_;
  mutable std::map<std::string, std::string> relative_paths_;  // empty for a file outside
};

}  // namespace gpuleak::report
