// How a stored type lists its JSON fields, once, for the writer, the reader and the schema.
//
// A format is a struct with `static void fields(auto& io, Is<Type> auto& value)` for each of its types, which calls:
//   io.required(key, member)          always written; a file without it is refused
//   io(key, member)                   always written; a file without it leaves the member's default
//   io.if_set(key, member)            written unless it is empty or zero. Use this for a field added after a release
//   io.derived(key, function)         written, and never read
//   io.shortened(key, text, function) written through the function, and read as it stands
//   io.check(condition)               refuses what has been read so far unless this holds
//   io.document(format, version)      the first two fields of a file
//   io.describe(name, description)    for the schema, as is io.pattern(expression) after a field
// A type that is stored as [first, second] has `static auto pair(Is<Type> auto& value)` instead.
#pragma once
#include <concepts>
#include <type_traits>

#include "report/format/names.h"

namespace gpuleak::json {

template <class Value, class Type>
concept Is = std::same_as<std::remove_const_t<Value>, Type>;

template <class Value>
concept List = requires(Value list) {
  list.emplace_back();
};

template <class Value>
concept Optional = requires(Value optional) {
  optional.has_value();
};

template <class Value, class Format>
concept PairIn = requires(Value value) {
  Format::pair(value);
};

// What most kinds of `io` have no use for.
struct Io {
  static constexpr bool kReads = false;

  static void derived(const char* /*key*/, const auto& /*function*/) {}
  static void check(bool /*condition*/) {}
  static void describe(const char* /*name*/, const char* /*description*/ = "") {}
  static void pattern(const char* /*expression*/) {}
};

// For a type that is stored in another shape than its own, and so is converted back after reading.
template <class Visitor>
constexpr bool kReads = std::remove_reference_t<Visitor>::kReads;

}  // namespace gpuleak::json
