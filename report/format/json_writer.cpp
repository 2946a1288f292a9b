#include "report/format/json_writer.h"

#include <nlohmann/json.hpp>

namespace gpuleak::json {

bool Printer::breaks_lines() const { return sink_ && (open_ == "{" || open_ == "{["); }

void Printer::new_line(size_t depth) {
  sink_(text_ += '\n');
  text_.assign(2 * depth, ' ');
}

void Printer::separate() {
  if (after_ == After::value) text_ += ',';
  if (after_ != After::key && breaks_lines()) new_line(open_.size());
  after_ = After::value;
}

void Printer::open(char bracket) {
  separate();
  text_ += bracket;
  open_ += bracket;
  after_ = After::opening;
}

void Printer::close(char bracket) {
  if (after_ == After::value && breaks_lines()) new_line(open_.size() - 1);
  text_ += bracket;
  open_.pop_back();
  after_ = After::value;
}

void Printer::key(std::string_view name) {
  separate();
  text_.append("\"").append(name).append(breaks_lines() ? "\": " : "\":");
  after_ = After::key;
}

void Printer::literal(std::string_view text) {
  separate();
  text_ += text;
}

void Printer::string(std::string_view text) {
  const bool ascii = sink_ != nullptr;
  literal(nlohmann::json(text).dump(-1, ' ', ascii, nlohmann::json::error_handler_t::replace));
}

void Printer::number(double value) { literal(nlohmann::json(value).dump()); }

std::string Printer::finish() && { return std::move(text_ += '\n'); }

}  // namespace gpuleak::json
