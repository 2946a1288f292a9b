#include "interpose/stack/python_lines.h"

#include <cstddef>

namespace gpuleak::python {
namespace {

using Table = std::span<const uint8_t>;

// 3.9: pairs of the bytes until the line changes, and the change.
uint32_t from_line_starts(Table table, uint32_t line, uint64_t byte) {
  uint64_t start = 0;
  for (size_t i = 0; i + 1 < table.size(); i += 2) {
    start += table[i];
    if (start > byte) break;
    line += static_cast<int8_t>(table[i + 1]);
  }
  return line;
}

// 3.10: pairs of a range's length in bytes, and its change of line.
uint32_t from_ranges(Table table, uint32_t first_line, uint64_t byte) {
  constexpr int8_t no_line = -128;
  uint32_t line = first_line;
  uint64_t end = 0;
  for (size_t i = 0; i + 1 < table.size(); i += 2) {
    const auto change = static_cast<int8_t>(table[i + 1]);
    if (change != no_line) line += change;
    end += table[i];
    if (end > byte) return change == no_line ? first_line : line;
  }
  return first_line;
}

// Six bits a byte, lowest first, while bit 6 says that more follow. The lowest bit of the value is its sign.
uint32_t signed_varint(Table bytes) {
  uint32_t value = 0;
  for (size_t i = 0; i < bytes.size() && i < 6; ++i) {
    value |= (bytes[i] & 0x3fu) << (6 * i);
    if (!(bytes[i] & 0x40)) break;
  }
  return value & 1 ? -(value >> 1) : value >> 1;
}

// From 3.11 on: entries of any length, of which only the first byte has bit 7 set. It holds the entry's form and how
// many code units it covers. Columns are not needed, so they are passed over.
uint32_t from_locations(Table table, uint32_t first_line, uint32_t instruction) {
  enum Form { next_line = 11, line_after_next = 12, no_columns = 13, long_form = 14, no_location = 15 };
  uint32_t line = first_line;
  uint64_t end = 0;
  for (size_t i = 0; i < table.size(); ++i) {
    if (!(table[i] & 0x80)) continue;
    const int form = (table[i] >> 3) & 0xf;
    if (form == next_line) line += 1;
    if (form == line_after_next) line += 2;
    if (form == no_columns || form == long_form) line += signed_varint(table.subspan(i + 1));
    end += (table[i] & 7) + 1;
    if (end > instruction) return form == no_location ? first_line : line;
  }
  return first_line;
}

}  // namespace

uint32_t line_of(int minor, Table table, uint32_t first_line, uint32_t instruction) {
  if (minor >= 11) return from_locations(table, first_line, instruction);
  const uint64_t byte = uint64_t{instruction} * 2;
  return minor == 10 ? from_ranges(table, first_line, byte) : from_line_starts(table, first_line, byte);
}

}  // namespace gpuleak::python
