#include "report/symbolise/stripped_runtime.h"

#include <algorithm>
#include <cctype>
#include <cstring>

#include "report/symbolise/names.h"

namespace gpuleak::report {
namespace {

int32_t number_at(std::string_view bytes, size_t offset) {
  int32_t number = 0;
  std::memcpy(&number, &bytes[offset], sizeof number);
  return number;
}

// The start of the function around an address, and of the next, by the unwinder's sorted table.
std::pair<uint64_t, uint64_t> function_around(const ElfFile& file, uint64_t address) {
  constexpr size_t kHeader = 12;
  constexpr size_t kRow = 8;
  const auto [base, table] = file.placed_section(".eh_frame_hdr");
  // The encodings that every linker uses: offsets of four bytes from the table's start.
  if (table.size() < kHeader || !table.starts_with("\x01\x1b\x03\x3b")) return {};
  const auto start_of = [base = base, table = table](size_t row) {
    return base + number_at(table, kHeader + row * kRow);
  };
  size_t low = 0;
  const size_t rows = (table.size() - kHeader) / kRow;
  for (size_t high = rows; low < high;) {
    const size_t middle = (low + high) / 2;
    if (start_of(middle) <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  if (low == 0 || low == rows) return {};
  return {start_of(low - 1), start_of(low)};
}

// Each public function of the runtime loads the address of its own name, to show it to profilers.
std::string own_name_in(const ElfFile& file, std::string_view code, uint64_t start) {
  constexpr size_t kLength = 7;  // of lea offset(%rip), %register
  const auto [base, constants] = file.placed_section(".rodata");
  for (size_t at = 0; at + kLength <= code.size(); ++at) {
    if ((code[at] & 0xfb) != 0x48 || code[at + 1] != '\x8d' || (code[at + 2] & 0xc7) != 0x05) continue;
    const uint64_t offset = start + at + kLength + number_at(code, at + 3) - base;
    if (offset >= constants.size()) continue;
    const std::string_view text = constants.substr(offset, constants.find('\0', offset) - offset);
    if (text.size() > 4 && text.starts_with("cuda") && std::isupper(static_cast<unsigned char>(text[4])) != 0 &&
        std::ranges::all_of(text, is_name_character))
      return std::string(text);
  }
  return {};
}

}  // namespace

NamelessCode read_nameless_code(const ElfFile& file, uint64_t return_address) {
  constexpr uint64_t kLargestPublicFunction = 4096;
  constexpr uint64_t kLargestForwarder = 80;
  constexpr size_t kCallLength = 5;
  if (file.machine() != EM_X86_64) return {};
  NamelessCode found;
  found.calls_directly = file.bytes_at(return_address - kCallLength, kCallLength).starts_with('\xe8');
  const auto [start, end] = function_around(file, return_address - 1);
  if (end - start <= kLargestPublicFunction)
    found.runtime_call = own_name_in(file, file.bytes_at(start, end - start), start);
  found.only_forwards =
      end - start <= kLargestForwarder && file.bytes_at(return_address, 2) == "\xc9\xc3";  // leave; ret
  return found;
}

}  // namespace gpuleak::report
