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

inline std::span<const uint8_t> contents_of_bytes(const void* object) {
  constexpr size_t header = 32;
  return {reinterpret_cast<const uint8_t*>(at(object, header)), field<size_t>(object, object_length)};
}

inline Text contents_of_str(const Layout& layout, const void* object) {
  constexpr size_t state_offset = 32;
  constexpr uint8_t compact = 0x20, ascii = 0x40;
  const auto state = field<uint8_t>(object, state_offset);
  const size_t width = (state >> 2) & 7;
  // Legacy strings and instances of subclasses keep their characters elsewhere.
  const void* data = state & compact ? at(object, state & ascii ? layout.ascii_header : layout.compact_header)
                                     : field(object, layout.compact_header);
  return {{static_cast<const uint8_t*>(data), data ? field<size_t>(object, object_length) * width : 0}, width};
}

// Always valid UTF-8: lone surrogates, as in an undecodable file name, become U+FFFD. Very long text is cut.
std::string to_utf8(Text);

}  // namespace gpuleak::python
