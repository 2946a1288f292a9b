#include "report/cli/top/view.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace gpuleak::cli {
namespace {

constexpr char kEscape = '\x1b';

// Takes one key off the front. Arrows and their kin come back as the letters that do the same.
char take_key(std::string_view& typed) {
  const bool sequence = typed.size() > 2 && typed[0] == kEscape && (typed[1] == '[' || typed[1] == 'O');
  const size_t last = sequence ? std::min(typed.find_first_not_of("0123456789;", 2), typed.size() - 1) : 0;
  const std::string_view key = typed.substr(0, last + 1);
  typed.remove_prefix(key.size());
  if (!sequence) return key.front();
  constexpr auto kNames = std::to_array<std::pair<std::string_view, char>>(
      {{"A", 'k'}, {"B", 'j'}, {"5~", 'b'}, {"6~", ' '}, {"H", '<'}, {"1~", '<'}, {"F", '>'}, {"4~", '>'}});
  const auto* known = std::ranges::find(kNames, key.substr(2), &std::pair<std::string_view, char>::first);
  return known != kNames.end() ? known->second : kEscape;
}

void move_selection(View& view, const Snapshot& snapshot, ptrdiff_t by) {
  const std::vector<const Row*> rows = sorted_rows(snapshot, view);
  if (rows.empty()) return;
  const auto from = static_cast<ptrdiff_t>(selected_index(rows, view));
  const auto to = static_cast<size_t>(std::clamp<ptrdiff_t>(from + by, 0, std::ssize(rows) - 1));
  view.selected = to == 0 ? std::string() : rows[to]->key;
}

void sort_by(View& view, SortKey key) {
  view.sort = key;
  view.selected.clear();
}

}  // namespace

std::vector<const Row*> sorted_rows(const Snapshot& snapshot, const View& view) {
  std::vector<const Row*> rows;
  for (const Row& row : view.processes ? snapshot.processes : snapshot.sites) {
    if (view.processes || view.sort == SortKey::count || row.growing || row.held.bytes > 0) rows.push_back(&row);
  }
  const auto sort = [&](auto key) { std::ranges::stable_sort(rows, std::greater(), key); };
  sort([](const Row* row) { return std::pair(row->held.bytes, row->held.count); });
  if (view.sort == SortKey::count) sort([](const Row* row) { return row->held.count; });
  if (view.sort == SortKey::growth) {
    sort([](const Row* row) { return std::tuple(row->growing, row->rate.bytes, row->rate.count); });
  }
  if (view.sort == SortKey::usual) {
    sort([](const Row* row) {
      return row->growing ? std::tuple(true, row->rate.bytes, row->rate.count) : std::tuple(false, 0.0, 0.0);
    });
  }
  return rows;
}

size_t selected_index(const std::vector<const Row*>& rows, const View& view) {
  const auto found = std::ranges::find(rows, view.selected, &Row::key);
  return found == rows.end() ? 0 : static_cast<size_t>(found - rows.begin());
}

void press_keys(View& view, std::string_view typed, const Snapshot& snapshot, size_t page) {
  const ptrdiff_t all = std::ssize(snapshot.sites) + std::ssize(snapshot.processes);
  while (!typed.empty()) {
    switch (take_key(typed)) {
      case 'q':
      case 'Q': view.quit = true; break;
      case 'd': sort_by(view, SortKey::usual); break;
      case 's': sort_by(view, SortKey::size); break;
      case 'g': sort_by(view, SortKey::growth); break;
      case 'c': sort_by(view, SortKey::count); break;
      case 'p': view.processes = !view.processes; break;
      case 'k': move_selection(view, snapshot, -1); break;
      case 'j': move_selection(view, snapshot, 1); break;
      case 'b': move_selection(view, snapshot, -static_cast<ptrdiff_t>(page)); break;
      case ' ': move_selection(view, snapshot, static_cast<ptrdiff_t>(page)); break;
      case '<': move_selection(view, snapshot, -all); break;
      case '>': move_selection(view, snapshot, all); break;
      default: break;
    }
  }
}

}  // namespace gpuleak::cli
