#include "report/cli/top/screen.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cwchar>
#include <span>

#include "report/text/utf8.h"
#include "report/text/words.h"

namespace gpuleak::cli {
namespace {

using report::format_bytes;

constexpr size_t kTrendWidth = 12;
constexpr size_t kNarrowestWithTrend = 100;
constexpr size_t kNarrowestWithKind = 70;
constexpr size_t kMostGpus = 4;
constexpr size_t kMostAlerts = 3;
constexpr size_t kDetailLines = 4;
constexpr size_t kLowestWithDetails = 20;

enum class Style : uint8_t { normal, title, heading, selected, faint, warning, error };

struct Line {
  std::string text;
  Style style = Style::normal;
};

struct Columns {
  bool trend = false;
  bool kind = true;
  size_t width = SIZE_MAX;
};

// Cut or padded to that many cells. What the locale cannot show becomes a question mark.
std::string fit(std::string_view text, size_t columns, bool unicode) {
  std::string fitted;
  size_t used = 0;
  while (!text.empty()) {
    // To a terminal that does not read UTF-8, each byte is a character.
    const report::Character character = report::first_character(unicode ? text : text.substr(0, 1));
    const int cells = character.valid ? wcwidth(static_cast<wchar_t>(character.code)) : -1;
    const size_t width = cells < 0 ? 1 : static_cast<size_t>(cells);
    if (used + width > columns) break;
    used += width;
    fitted += cells < 0 ? std::string_view("?") : text.substr(0, character.length);
    text.remove_prefix(character.length);
  }
  return fitted.append(columns - used, ' ');
}

std::string_view attributes(Style style, bool colour) {
  switch (style) {
    case Style::title: return "1";
    case Style::heading: return "1;4";
    case Style::selected: return "7";
    case Style::faint: return "2";
    case Style::warning: return colour ? "1;33" : "1";
    case Style::error: return colour ? "1;31" : "1";
    default: return "0";
  }
}

std::string sparkline(std::span<const uint64_t> values, bool unicode) {
  constexpr auto kBlocks = std::to_array<std::string_view>({" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇"});
  constexpr std::string_view kAscii = " _.-=+*#";
  std::string line;
  const auto top = static_cast<double>(values.empty() ? 0 : std::ranges::max(values));
  for (size_t cell = 0; cell < kTrendWidth; ++cell) {
    size_t level = 0;
    if (top > 0) {
      const uint64_t value = values[((cell + 1) * values.size() - 1) / kTrendWidth];
      level = static_cast<size_t>(std::ceil(static_cast<double>(value) / top * (kBlocks.size() - 1)));
    }
    line += unicode ? kBlocks.at(level) : kAscii.substr(level, 1);
  }
  return line;
}

std::string format_change(const Rate& rate) {
  constexpr double kLargest = 1e18;
  if (const double bytes = std::min(std::abs(rate.bytes), kLargest); bytes >= 1) {
    return fmt::format("{}{}/s", rate.bytes < 0 ? '-' : '+', format_bytes(static_cast<uint64_t>(std::round(bytes))));
  }
  if (std::abs(rate.count) < 0.05) return "-";
  return fmt::format("{:+.{}f}/s", rate.count, std::abs(rate.count) < 9.95 ? 1 : 0);
}

struct Cells {
  std::string size;
  std::string count;
  std::string growth;
  std::string trend;
  std::string kind;
  std::string label;
  bool growing = false;
};

std::string join(const Cells& cells, const View& view, Columns columns) {
  std::string line = fmt::format("{:>8} ", cells.size);
  if (!view.processes) line += fmt::format("{:>7} ", cells.count);
  line += fmt::format("{:>11}{} ", cells.growth, cells.growing ? '!' : ' ');
  if (columns.trend) line += cells.trend + "  ";
  if (columns.kind) line += fmt::format("{:<14} ", cells.kind);
  return line + cells.label;
}

std::string heading(const View& view, Columns columns) {
  const auto title = [&](SortKey key, const std::string& name) {
    const bool sorts = view.sort == key || (view.sort == SortKey::usual && key != SortKey::count);
    return sorts ? "*" + name : name;
  };
  return join({title(SortKey::size, "SIZE"), title(SortKey::count, "COUNT"), title(SortKey::growth, "GROWTH"),
               fit("TREND", kTrendWidth, view.unicode), view.processes ? "STATE" : "RESOURCE",
               view.processes ? "PROCESS" : "SITE"},
              view, columns);
}

size_t label_column(const View& view, Columns columns) {
  Cells blank;
  blank.trend.assign(kTrendWidth, ' ');
  return join(blank, view, columns).size();
}

std::string row_text(const Row& row, const View& view, Columns columns) {
  // A line is cut at its end, so the folders go first: the file's name and the line matter most.
  const size_t room = columns.width - std::min(columns.width, label_column(view, columns));
  const std::string& label = row.label.size() <= room || row.short_label.empty() ? row.label : row.short_label;
  return join({row.held.bytes > 0 ? format_bytes(row.held.bytes) : "-", std::to_string(row.held.count),
               format_change(row.rate), sparkline(row.trend, view.unicode), row.kind, label, row.growing},
              view, columns);
}

// Empty if all are shown.
std::string hidden_rows(const Snapshot& snapshot, const View& view, size_t shown, std::string_view remedy) {
  if (view.processes || shown == snapshot.sites.size()) return {};
  return fmt::format("  and {} with no size ({})", report::format_count(snapshot.sites.size() - shown, "site"), remedy);
}

Line gpu_line(const GpuLoad& gpu) {
  const uint64_t unexplained = gpu.used - std::min(gpu.used, gpu.tracked);
  return {fmt::format("{}: {} tracked, {} unexplained{}; driver last saw {} of {}", gpu.name, format_bytes(gpu.tracked),
                      format_bytes(unexplained), gpu.unexplained_grows ? " and growing" : "", format_bytes(gpu.used),
                      format_bytes(gpu.total)),
          gpu.unexplained_grows ? Style::warning : Style::normal};
}

Line alert_line(const Alert& alert) {
  return {alert.text, alert.severity == Severity::error ? Style::error : Style::warning};
}

// At most `most` lines, the last of which then counts the rest.
template <class Item>
void add_some(std::vector<Line>& lines, const std::vector<Item>& items, size_t most, Line (*describe)(const Item&)) {
  const size_t shown = items.size() <= most ? items.size() : most - 1;
  for (size_t i = 0; i < shown; ++i) lines.push_back(describe(items[i]));
  if (shown < items.size()) lines.push_back({fmt::format("  and {} more", items.size() - shown), Style::faint});
}

std::vector<Line> header(const Snapshot& snapshot, size_t most_gpus, size_t most_alerts) {
  std::vector<Line> lines{{"gpuleak top: " + snapshot.summary, Style::title}};
  add_some(lines, snapshot.gpus, most_gpus, gpu_line);
  add_some(lines, snapshot.alerts, most_alerts, alert_line);
  lines.emplace_back();
  return lines;
}

std::vector<Line> footer(const std::vector<const Row*>& rows, const View& view, size_t height) {
  const size_t selected = selected_index(rows, view);
  std::vector<Line> lines;
  if (height >= kLowestWithDetails && !rows.empty()) {
    lines.emplace_back();
    for (const std::string& detail : rows[selected]->details) lines.push_back({detail});
    lines.resize(kDetailLines + 1);
  }
  lines.push_back({fmt::format("q quit  d default, s size, g growth, c count  p {}  arrows select  {}/{}",
                               view.processes ? "sites" : "processes", rows.empty() ? 0 : selected + 1, rows.size()),
                   Style::faint});
  return lines;
}

}  // namespace

std::vector<std::string> screen_lines(const Snapshot& snapshot, const View& view, ScreenSize size) {
  const Columns columns{size.columns >= kNarrowestWithTrend, size.columns >= kNarrowestWithKind, size.columns};
  const std::vector<const Row*> rows = sorted_rows(snapshot, view);
  const size_t selected = selected_index(rows, view);
  const std::vector<Line> below = footer(rows, view, size.lines);
  std::vector<Line> lines = header(snapshot, kMostGpus, kMostAlerts);
  lines.resize(std::min(lines.size(), size.lines / 2));
  lines.push_back({heading(view, columns), Style::heading});

  const size_t room = size.lines - std::min(size.lines, lines.size() + below.size());
  const size_t first = room == 0 ? 0 : selected / room * room;
  for (size_t i = first; i < first + room; ++i) {
    Line& line = lines.emplace_back();
    if (i == rows.size()) line = {hidden_rows(snapshot, view, rows.size(), "c shows all"), Style::faint};
    if (i >= rows.size()) continue;
    line = {row_text(*rows[i], view, columns), rows[i]->growing ? Style::warning : Style::normal};
    if (i == selected) line.style = Style::selected;
  }
  lines.insert(lines.end(), below.begin(), below.end());
  lines.resize(size.lines);

  std::vector<std::string> drawn;
  drawn.reserve(lines.size());
  for (const Line& line : lines) {
    drawn.push_back(fmt::format("\x1b[{}m{}\x1b[0m", attributes(line.style, view.colour),
                                fit(report::terminal_safe(line.text), size.columns, view.unicode)));
  }
  return drawn;
}

std::vector<std::string> plain_lines(const Snapshot& snapshot, const View& view) {
  std::vector<std::string> lines;
  for (const Line& line : header(snapshot, SIZE_MAX, SIZE_MAX)) lines.push_back(report::terminal_safe(line.text));
  lines.push_back(heading(view, {}));
  const std::vector<const Row*> rows = sorted_rows(snapshot, view);
  for (const Row* row : rows) lines.push_back(report::terminal_safe(row_text(*row, view, {})));
  if (std::string rest = hidden_rows(snapshot, view, rows.size(), "--sort count shows all"); !rest.empty())
    lines.push_back(std::move(rest));
  return lines;
}

}  // namespace gpuleak::cli
