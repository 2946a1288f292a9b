// A function that leaks several handles, as a constructor does, has one cause to mend. The text shows it as one block.
#pragma once
#include <string>
#include <vector>

#include "report/output/common/renderer.h"

namespace gpuleak::report {

// One finding, or the leaked handles of one function by line.
using TextBlock = std::vector<const Finding*>;

// Of the findings that are shown. A group stands where the first of its findings would.
std::vector<TextBlock> text_blocks(const Report& report, const RenderOptions& options);

std::string block_text(const TextBlock& block, const Report& report, const RenderOptions& options);

}  // namespace gpuleak::report
