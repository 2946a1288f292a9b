// What the page's scripts are given. data.js describes it; it is private to the page and no stored format.
#pragma once
#include <string>

#include "report/render/renderer.h"

namespace gpuleak::views {

// JSON
std::string page_data(const report::Report& report, const report::RenderOptions& options);

}  // namespace gpuleak::views
