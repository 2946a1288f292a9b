// Reads CPython's str and bytes objects in place.
#pragma once
#include <cstdint>
#include <span>
#include <string>

#include "interpose/stack/python_layouts.h"

namespace gpuleak::python {

struct Text {
  std::span<const uint8_t> bytes;
  size_t width;  // of a character: 1, 2 or 4 bytes; 0 in a legacy string that has no characters yet
};

inline std::span<const uint8_t> contents_of_bytes(const Layout& layout, const void* object) {
  const size_t header = layout.object_head() + 16;
  return {reinterpret_cast<const uint8_t*>(at(object, header)), field<size_t>(object, layout.object_length())};
}

inline Text contents_of_str(const Layout& layout, const void* object) {
  constexpr unsigned compact = 0x8, ascii = 0x10;
  const unsigned state = field<uint16_t>(object, layout.object_head() + 16) >> layout.string_width_bit;
  const size_t width = state & 7;
  // Legacy strings and instances of subclasses keep their characters elsewhere.
  const void* data = state & compact ? at(object, state & ascii ? layout.ascii_header : layout.compact_header)
                                     : field(object, layout.compact_header);
  return {{static_cast<const uint8_t*>(data), data ? field<size_t>(object, layout.object_length()) * width : 0}, width};
}

// Always valid UTF-8: lone surrogates, as in an undecodable file name, become U+FFFD. Very long text is cut.
std::string to_utf8(Text);

}  // namespace gpuleak::python
