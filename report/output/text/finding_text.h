// One finding, in the manner of a compiler's diagnostic.
#pragma once
#include <string>

#include "report/output/common/renderer.h"
#include "report/output/text/page.h"

namespace gpuleak::report {

// The lines under the headline: the user's line, the history and the remedy. Each ends in \n and is terminal_safe.
std::string finding_body(const Finding& finding, const Report& report, const RenderOptions& options);

// "error[KIND]: HEADLINE", then the body.
std::string finding_text(const Finding& finding, const Report& report, const RenderOptions& options);

// "error[KIND]: TEXT"
void write_headline(Page& page, const Finding& finding, const std::string& text);

std::string without_tabs(std::string source);

}  // namespace gpuleak::report
