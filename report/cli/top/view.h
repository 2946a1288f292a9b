// What the user has chosen to see, and the keys that change it.
#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "report/cli/top/snapshot.h"
#include "report/cli/top/watch.h"

namespace gpuleak::cli {

struct View {
  SortKey sort = SortKey::usual;
  bool processes = false;
  std::string selected;  // a row's key, so that the choice follows it; empty for whichever is first
  bool quit = false;
  bool unicode = false;
  bool colour = false;
};

// Sites with no size are left out, unless they grow or the order is by count.
std::vector<const Row*> sorted_rows(const Snapshot& snapshot, const View& view);
size_t selected_index(const std::vector<const Row*>& rows, const View& view);

// `page` is how many rows Page Down moves.
void press_keys(View& view, std::string_view typed, const Snapshot& snapshot, size_t page);

}  // namespace gpuleak::cli
