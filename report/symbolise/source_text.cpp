#include "report/symbolise/source_text.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

#include "report/format/text_tools.h"
#include "report/symbolise/names.h"
#include "report/symbolise/scopes.h"

namespace gpuleak::report {
namespace {

Syntax syntax_of(std::string_view file) {
  const std::string_view name = file_name(file);
  const std::string extension = lower_case(name.substr(std::min(name.rfind('.'), name.size())));
  if (is_any_of(extension, {".py", ".pyx"})) return Syntax::python;
  if (is_any_of(extension, {".f90", ".f95", ".f03", ".f08", ".f18", ".cuf", ".fpp", ".fypp"})) return Syntax::fortran;
  return is_any_of(extension, {".f", ".for", ".f77", ".ftn"}) ? Syntax::fixed_fortran : Syntax::braces;
}

// Takes a file's lines in order. It drops their comments, and masks what would pass for structure inside strings.
class CommentStripper {
 public:
  explicit CommentStripper(Syntax syntax) : syntax_(syntax) {}

  std::string strip(std::string_view line) {
    if (syntax_ == Syntax::fixed_fortran && line.find_first_of("Cc*") == 0) return {};
    std::string code;
    // The rest of a long string says nothing of where the line belongs.
    if (!closer_.empty()) take_enclosed(line);
    while (!line.empty() && !line.starts_with(comment_sign())) {
      if (syntax_ == Syntax::braces && line.starts_with("/*")) {
        line.remove_prefix(2);
        closer_ = "*/";
        take_enclosed(line);
        code += ' ';
      } else if (const size_t opener = open_string(line, code)) {
        code += line.substr(0, opener);
        line.remove_prefix(opener);
        for (const char c : take_enclosed(line)) code += std::string_view("{}();").find(c) == kNowhere ? c : '_';
      } else {
        code += line.front();
        line.remove_prefix(1);
      }
    }
    if (closer_.size() == 1) closer_.clear();
    return is_fortran() ? lower_case(code) : code;
  }

 private:
  static constexpr size_t kNowhere = std::string_view::npos;

  [[nodiscard]] bool is_fortran() const { return syntax_ == Syntax::fortran || syntax_ == Syntax::fixed_fortran; }
  [[nodiscard]] std::string_view comment_sign() const {
    if (is_fortran()) return "!";
    return syntax_ == Syntax::python ? "#" : "//";
  }

  // The length of the quotation mark with which the text starts, or 0.
  size_t open_string(std::string_view text, std::string_view before) {
    if (text.front() != '"' && text.front() != '\'') return 0;
    if (syntax_ == Syntax::braces && text.front() == '\'') {
      // Not 1'000, nor Rust's 'a.
      const bool is_character = text.substr(1).starts_with('\\') || text.find('\'', 1) == 2;
      if (!is_character) return 0;
    }
    if (syntax_ == Syntax::braces && text.front() == '"' && before.ends_with('R') && text.find('(') != kNowhere) {
      closer_ = ")" + std::string(text.substr(1, text.find('(') - 1)) + "\"";
      return 1;
    }
    const bool triple = syntax_ == Syntax::python && text.starts_with(std::string(3, text.front()));
    closer_ = text.substr(0, triple ? 3 : 1);
    return closer_.size();
  }

  // Up to and with the end of the open string or comment.
  std::string_view take_enclosed(std::string_view& text) {
    const bool escapes = !is_fortran() && closer_.find_first_of("\"'") == 0;
    size_t at = 0;
    while (at < text.size() && !text.substr(at).starts_with(closer_)) at += escapes && text[at] == '\\' ? 2 : 1;
    if (at < text.size()) at += std::exchange(closer_, "").size();
    const std::string_view taken = text.substr(0, at);
    text.remove_prefix(taken.size());
    return taken;
  }

  Syntax syntax_;
  std::string closer_;
};

std::string without_spaces(std::string code) {
  std::erase_if(code, [](unsigned char c) { return std::isspace(c) != 0; });
  return code;
}

}  // namespace

std::vector<Statement> read_statements(std::span<const std::string> lines, std::string_view file) {
  const Syntax syntax = syntax_of(file);
  CommentStripper stripper(syntax);
  std::vector<std::string> code;
  code.reserve(lines.size());
  for (const std::string& line : lines) code.push_back(stripper.strip(line));
  std::vector<Scope> scopes = scopes_of(code, syntax);

  std::vector<Statement> statements(lines.size());
  // By code and scope, and then by heading.
  std::map<std::pair<std::string_view, std::string_view>, std::map<std::string_view, uint32_t>> seen;
  for (size_t i = 0; i < statements.size(); ++i) {
    Statement& statement = statements[i];
    statement.code = without_spaces(code[i]);
    statement.words = std::move(code[i]);
    statement.scope = without_spaces(std::move(scopes[i].name));
    statement.heading = without_spaces(scopes[i].heading);
    statement.heading_words = std::move(scopes[i].heading);
    statement.repeats = seen[{statement.code, statement.scope}][statement.heading]++;
  }
  for (Statement& statement : statements) statement.overloaded = seen[{statement.code, statement.scope}].size() > 1;
  return statements;
}

std::string code_of(std::string_view line, std::string_view file) {
  return without_spaces(CommentStripper(syntax_of(file)).strip(line));
}

bool has_word(std::string_view text, std::string_view name) {
  if (name.empty()) return false;
  const std::string padded = " " + lower_case(text) + " ";
  const std::string word = lower_case(name);
  for (size_t at = padded.find(word, 1); at != std::string::npos; at = padded.find(word, at + 1)) {
    if (!is_name_character(padded[at - 1]) && !is_name_character(padded[at + word.size()])) return true;
  }
  return false;
}

}  // namespace gpuleak::report
