#include "interpose/stack/python_strings.h"

#include <algorithm>

namespace gpuleak::python {
namespace {

constexpr size_t max_characters = 4096;  // PATH_MAX

uint32_t character_at(Text text, size_t index) {
  if (text.width == 1) return text.bytes[index];
  if (text.width == 2) return field<uint16_t>(text.bytes.data(), index * 2);
  return field<uint32_t>(text.bytes.data(), index * 4);
}

void append_utf8(std::string& out, uint32_t character) {
  if ((character >= 0xd800 && character <= 0xdfff) || character > 0x10ffff) character = 0xfffd;
  constexpr uint8_t lead[] = {0x00, 0xc0, 0xe0, 0xf0};
  int trailing = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
  out += static_cast<char>(lead[trailing] | character >> (6 * trailing));
  while (trailing-- > 0) out += static_cast<char>(0x80 | (character >> (6 * trailing) & 0x3f));
}

}  // namespace

std::string to_utf8(Text text) {
  const size_t count = text.width ? std::min(text.bytes.size() / text.width, max_characters) : 0;
  std::string out;
  out.reserve(count);
  for (size_t i = 0; i < count; ++i) append_utf8(out, character_at(text, i));
  return out;
}

}  // namespace gpuleak::python
