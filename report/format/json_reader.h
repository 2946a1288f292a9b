// Reads any format of json_fields.h. Fields that it does not know are passed over. Everything here throws FormatError.
#pragma once
#include <cstdint>
#include <limits>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "report/format/format_error.h"
#include "report/format/json_fields.h"

namespace gpuleak::json {

// The text does not even begin as a JSON object.
struct NotJson : FormatError {
  using FormatError::FormatError;
};

// A value in a Document, with the key to name in an error. It keeps the JSON library's templates out of the readers.
class Node {
 public:
  Node(const nlohmann::json& value, const char* key) : value_(&value), key_(key) {}

  void require(bool valid) const;

  [[nodiscard]] bool is_null() const;
  [[nodiscard]] bool is_object() const;
  [[nodiscard]] std::optional<Node> find(const char* key) const;
  [[nodiscard]] Node member(const char* key) const;
  [[nodiscard]] size_t length() const;
  [[nodiscard]] Node item(size_t index) const;

  [[nodiscard]] bool boolean() const;
  [[nodiscard]] double number() const;
  // A negative one is returned in two's complement.
  [[nodiscard]] uint64_t integer(int64_t least, uint64_t most) const;
  [[nodiscard]] const std::string& string() const;

  void require_document(std::string_view format, int version) const;

 private:
  const nlohmann::json* value_;
  const char* key_;
};

// A file, parsed once, whatever its format turns out to be.
class Document {
 public:
  explicit Document(std::string_view text);
  ~Document();

  [[nodiscard]] Node root() const { return {*tree_, "format"}; }
  // Its "format" field, if it has one.
  [[nodiscard]] std::optional<std::string_view> format() const;

 private:
  std::unique_ptr<nlohmann::json> tree_;
};

template <class Format>
class Reader : public Io {
 public:
  static constexpr bool kReads = true;

  void operator()(const char* key, auto& value) {
    if (const std::optional<Node> node = object_.find(key)) read(*node, value);
  }
  void required(const char* key, auto& value) { read(object_.member(key), value); }
  void if_set(const char* key, auto& value) { (*this)(key, value); }
  void shortened(const char* key, std::string& text, const auto& /*function*/) { (*this)(key, text); }
  void check(bool condition) const { object_.require(condition); }
  void document(std::string_view format, int version) const { object_.require_document(format, version); }

  template <class Value>
  static void read(const Node& node, Value& value) {
    if constexpr (std::is_same_v<Value, bool>) {
      value = node.boolean();
    } else if constexpr (std::is_integral_v<Value>) {
      value = static_cast<Value>(node.integer(std::numeric_limits<Value>::min(), std::numeric_limits<Value>::max()));
    } else if constexpr (std::is_floating_point_v<Value>) {
      value = node.number();
    } else if constexpr (std::is_same_v<Value, std::string>) {
      value = node.string();
    } else if constexpr (NamedEnum<Value>) {
      const std::optional<Value> known = from_name<Value>(node.string());
      node.require(known.has_value());
      value = *known;
    } else if constexpr (Optional<Value>) {
      if (!node.is_null()) read(node, value.emplace());
    } else if constexpr (List<Value>) {
      const size_t length = node.length();
      for (size_t i = 0; i < length; ++i) read(node.item(i), value.emplace_back());
    } else if constexpr (PairIn<Value, Format>) {
      node.require(node.length() == 2);
      const auto [first, second] = Format::pair(value);
      read(node.item(0), first);
      read(node.item(1), second);
    } else {
      node.require(node.is_object());
      Reader reader(node);
      Format::fields(reader, value);
    }
  }

 private:
  explicit Reader(const Node& object) : object_(object) {}

  Node object_;
};

template <class Format, class Value>
Value read(const Document& document) {
  Value value;
  Reader<Format>::read(document.root(), value);
  return value;
}

}  // namespace gpuleak::json
