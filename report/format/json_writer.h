// Writes any format of json_fields.h. It builds no tree, which would cost an exiting program several times the text.
#pragma once
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "report/format/json_fields.h"

namespace gpuleak::json {

// Brackets, commas and escapes. Bytes that are not UTF-8 become U+FFFD.
class Printer {
 public:
  using Sink = std::function<void(std::string_view)>;

  // All on one line.
  Printer() = default;
  // In ASCII, with a line for each top-level field and each entry of one, so that files compare line by line.
  // Whole lines go to the sink as they are made.
  explicit Printer(Sink sink) : sink_(std::move(sink)) {}

  void open(char bracket);
  void close(char bracket);
  void key(std::string_view name);
  void literal(std::string_view text);
  void string(std::string_view text);
  void number(double value);

  // What no sink has taken.
  std::string finish() &&;

 private:
  enum class After : uint8_t { opening, key, value };

  void separate();
  [[nodiscard]] bool breaks_lines() const;
  void new_line(size_t depth);

  Sink sink_;
  std::string text_;
  std::string open_;  // the brackets that are not closed yet
  After after_ = After::key;
};

template <class Format>
class Writer : public Io {
 public:
  explicit Writer(Printer& printer) : printer_(printer) {}

  void operator()(const char* key, const auto& value) {
    printer_.key(key);
    write(value);
  }
  void required(const char* key, const auto& value) { (*this)(key, value); }
  void derived(const char* key, const auto& function) { (*this)(key, function()); }
  void shortened(const char* key, const std::string& text, const auto& function) { (*this)(key, function(text)); }

  void if_set(const char* key, const auto& value) {
    if constexpr (requires { value.empty(); }) {
      if (!value.empty()) (*this)(key, value);
    } else if (static_cast<bool>(value)) {
      (*this)(key, value);
    }
  }

  void document(std::string_view format, int version) {
    (*this)("format", format);
    (*this)("schema_version", version);
  }

  template <class Value>
  void write(const Value& value) {
    if constexpr (std::is_same_v<Value, bool>) {
      printer_.literal(value ? "true" : "false");
    } else if constexpr (std::is_integral_v<Value>) {
      printer_.literal(std::to_string(value));
    } else if constexpr (std::is_floating_point_v<Value>) {
      printer_.number(value);
    } else if constexpr (std::is_convertible_v<Value, std::string_view>) {
      printer_.string(value);
    } else if constexpr (NamedEnum<Value>) {
      printer_.string(name_of(value));
    } else if constexpr (Optional<Value>) {
      value ? write(*value) : printer_.literal("null");
    } else if constexpr (List<Value>) {
      printer_.open('[');
      for (const auto& item : value) write(item);
      printer_.close(']');
    } else if constexpr (PairIn<Value, Format>) {
      const auto [first, second] = Format::pair(value);
      printer_.open('[');
      write(first);
      write(second);
      printer_.close(']');
    } else {
      printer_.open('{');
      Format::fields(*this, value);
      printer_.close('}');
    }
  }

 private:
  Printer& printer_;
};

template <class Format>
std::string to_text(const auto& value, Printer printer = {}) {
  Writer<Format>(printer).write(value);
  return std::move(printer).finish();
}

}  // namespace gpuleak::json
