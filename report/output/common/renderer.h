// What every output format has in common.
#pragma once
#include <iosfwd>
#include <string>

#include "report/model/report.h"
#include "report/policy/gate.h"

namespace gpuleak::report {

struct RenderOptions {
  bool colour = false;
  bool notes = false;        // list each note, rather than sum them up
  bool full_stacks = false;  // fold no frame and leave out no path
  FailOn fail_on;
  std::string source_root;         // absolute; files under it are shown relative to it
  bool source_root_given = false;  // otherwise it is the working directory
  bool no_stacks = false;

  [[nodiscard]] bool shows_stacks() const { return full_stacks || !no_stacks; }
};

// Otherwise it is only summed up.
inline bool is_shown(const Finding& finding, const RenderOptions& options) {
  return options.notes || finding.severity != Severity::note || counts_as_failure(finding, options.fail_on);
}

using Renderer = void(const Report& report, const RenderOptions& options, std::ostream& out);

}  // namespace gpuleak::report
