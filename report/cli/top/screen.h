// Lays a snapshot out as lines of text.
#pragma once
#include <string>
#include <vector>

#include "report/cli/top/terminal.h"
#include "report/cli/top/view.h"

namespace gpuleak::cli {

// Exactly size.lines lines, none wider than the screen.
std::vector<std::string> screen_lines(const Snapshot& snapshot, const View& view, ScreenSize size);

// Every row of the view, uncut and with no escape sequence.
std::vector<std::string> plain_lines(const Snapshot& snapshot, const View& view);

}  // namespace gpuleak::cli
