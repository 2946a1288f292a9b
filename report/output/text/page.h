// Lines of text for a terminal. All text passes through here, so none of it can steer the terminal or a CI log.
#pragma once
#include <cstdint>
#include <string>
#include <string_view>

#include "report/model/report.h"

namespace gpuleak::report {

enum class Ink : uint8_t { plain, error, warning, note, good, strong, margin };

constexpr Ink ink_of(Severity severity) {
  return severity == Severity::error ? Ink::error : severity == Severity::warning ? Ink::warning : Ink::note;
}

class Page {
 public:
  explicit Page(bool colour) : colour_(colour) {}

  // A label in its ink, then the rest of the line in another.
  void line(Ink label_ink, std::string_view label, std::string_view rest = {}, Ink rest_ink = Ink::plain);
  void line(std::string_view text) { line(Ink::plain, text); }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void write(Ink ink, std::string_view text);

  bool colour_;
  std::string text_;
};

}  // namespace gpuleak::report
