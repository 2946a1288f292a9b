// Enumerations that are stored and shown by name.
#pragma once
#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace gpuleak {

// Specialised with `all`, the names in the order of the enumerators.
template <class Enum>
struct Names;

template <class Enum>
concept NamedEnum = requires {
  Names<Enum>::all;
};

template <NamedEnum Enum>
constexpr std::string_view name_of(Enum value) {
  return Names<Enum>::all.at(static_cast<size_t>(value));
}

template <NamedEnum Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  for (size_t i = 0; i < Names<Enum>::all.size(); ++i) {
    if (Names<Enum>::all[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

template <NamedEnum Enum>
constexpr auto all_values() {
  std::array<Enum, Names<Enum>::all.size()> values{};
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<Enum>(i);
  return values;
}

// One column alone, so that a binary which needs no other does not carry the table.
template <class Row, size_t kRows>
constexpr std::array<std::string_view, kRows> names_in_table(const std::array<Row, kRows>& table) {
  std::array<std::string_view, kRows> names{};
  for (size_t i = 0; i < kRows; ++i) names[i] = table[i].name;
  return names;
}

}  // namespace gpuleak
