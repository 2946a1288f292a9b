// What the page's scripts are given. data.js describes it; it is private to the page and no stored format.
#pragma once
#include <string>

#include "report/output/common/renderer.h"

namespace gpuleak::report {

// JSON
std::string page_data(const Report& report, const RenderOptions& options);

}  // namespace gpuleak::report
