// The short remarks under a finding's source line, and phrases that the summary shares with them.
#pragma once
#include <string>
#include <vector>

#include "report/output/common/renderer.h"

namespace gpuleak::report {

constexpr size_t kMostNamed = 3;  // in one sentence; the rest are counted

std::vector<std::string> facts_of(const Finding& finding, const Report& report, const RenderOptions& options);

// "ranks 0-3", or "app (pid 412) and 2 more"
std::string format_processes(const std::vector<ProcessIndex>& processes, const Report& report);

// "src/a.cpp:41", "PyTorch at train.py:9"
std::string format_holder(const Holder& holder, const RenderOptions& options);

}  // namespace gpuleak::report
