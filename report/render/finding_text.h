// One finding, in the manner of a compiler's diagnostic.
#pragma once
#include <string>

#include "report/render/renderer.h"

namespace gpuleak::report {

// "5.9 KiB of pinned memory freed after the CUDA driver shut down (ranks 0-3)". Not escaped.
std::string headline(const Finding& finding);

// The lines under the headline: the user's line, the history and the remedy. Each ends in \n and is terminal_safe.
std::string finding_body(const Finding& finding, const Report& report, const RenderOptions& options);

// "error[KIND]: HEADLINE", then the body.
std::string finding_text(const Finding& finding, const Report& report, const RenderOptions& options);

}  // namespace gpuleak::report
