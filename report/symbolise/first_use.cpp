#include "report/symbolise/first_use.h"

#include <algorithm>
#include <optional>
#include <regex>
#include <vector>

#include "report/format/text_tools.h"

namespace gpuleak::report {
namespace {

using NameSet = std::set<std::string>;

// A statement on one line, without comments. `head` ends before the colon of an `if` or the like, and `rest` follows.
struct PythonStatement {
  size_t indent = 0;
  std::string head;
  std::string rest;

  [[nodiscard]] bool is(std::string_view keyword) const {
    return head.starts_with(keyword) &&
           (head.size() == keyword.size() || head[keyword.size()] == ' ' || head[keyword.size()] == '(');
  }
};

// From the last line that has no indent and opens a definition, or its decorators. So no earlier string can mislead.
std::vector<PythonStatement> last_statements(std::span<const std::string> lines) {
  constexpr size_t kLongest = 400;  // std::regex recurses for each character
  size_t first = lines.size() - 1;
  const auto opens = [](std::string_view line) {
    return line.starts_with("def ") || line.starts_with("class ") || line.starts_with("async def ");
  };
  while (first > 0 && !opens(lines[first])) --first;
  while (first > 0 && lines[first - 1].starts_with('@')) --first;
  std::vector<PythonStatement> statements;
  int depth = 0;
  bool in_text = false;
  bool has_colon = false;
  for (const std::string& line : lines.subspan(first)) {
    const bool was_in_text = in_text;
    for (size_t at = 0; (at = line.find(R"(""")", at)) != std::string::npos; at += 3) in_text = !in_text;
    const std::string_view code = trim(std::string_view(line).substr(0, line.find('#')));
    if (was_in_text || in_text || code.empty()) continue;
    if (depth <= 0) {
      statements.push_back({line.find_first_not_of(" \t"), "", ""});
      depth = 0;
      has_colon = false;
    }
    PythonStatement& statement = statements.back();
    if (!statement.head.empty() && statement.head.size() + statement.rest.size() < kLongest)
      (has_colon ? statement.rest : statement.head) += ' ';
    for (const char character : code) {
      depth += static_cast<int>(std::ranges::count(std::string_view("([{"), character) -
                                std::ranges::count(std::string_view(")]}"), character));
      std::string& text = has_colon ? statement.rest : statement.head;
      if (character == ':' && depth == 0 && !has_colon) {
        has_colon = true;
      } else if (text.size() < kLongest) {
        text += character;
      }
    }
  }
  return statements;
}

// Of `self.table.get(key)` or `hasattr(self, "table")`: table, and key.
NameSet names_in(const std::string& code) {
  static const std::regex kMeasure(R"(\.(?:get|keys|shape|size|numel|device|dtype)\b)");
  static const std::regex kLastName(R"((\w+)(?![\w.]))");
  static const NameSet kCommon{"self", "cls", "in", "is", "not", "None", "len", "getattr", "hasattr"};
  const std::string bare = std::regex_replace(code, kMeasure, "");
  NameSet names;
  for (std::sregex_iterator match(bare.begin(), bare.end(), kLastName), end; match != end; ++match) {
    if (!kCommon.contains(match->str())) names.insert(match->str());
  }
  return names;
}

// The names that are missing, or too small, if the condition has this outcome.
NameSet missing_if(const std::string& condition, bool outcome) {
  static const std::regex kJoint(R"(\b(?:if|elif|and|or)\b)");
  static const std::regex kAbsent(R"( is None|^[ (]*not | not in )");
  static const std::regex kCompares("[<>=!]=|[<>]");
  NameSet names;
  for (std::sregex_token_iterator clause(condition.begin(), condition.end(), kJoint, -1), end; clause != end;
       ++clause) {
    const std::string text = clause->str();
    if (std::regex_search(text, kCompares) || std::regex_search(text, kAbsent) == outcome) names.merge(names_in(text));
  }
  return names;
}

// Goes back from the last statement through those that decide whether it runs, as far as its function's `def`.
class Conditions {
 public:
  explicit Conditions(std::span<const PythonStatement> statements) {
    static const std::regex kChoice(R"(^([\w.\[\]]+) *= *(?:.* if (.*) else |\1 or ))");
    const PythonStatement& last = statements.back();
    if (std::smatch match; std::regex_search(last.head, match, kChoice)) names.merge(names_in(match.str(1)));
    size_t indent = last.indent + 1;
    for (size_t i = statements.size(); i-- > 0;) {
      const PythonStatement& statement = statements[i];
      if (statement.indent > indent) continue;
      if (statement.indent == indent) {
        pass_by(statements.subspan(i));
      } else if (statement.is("def") || statement.is("async def")) {
        definition = i;
        return;
      } else {
        enter(statement);
        indent = statement.indent;
      }
    }
  }

  NameSet names;
  std::optional<size_t> definition;

 private:
  void enter(const PythonStatement& statement) {
    if (statement.is("if") || statement.is("elif")) names.merge(missing_if(statement.head, true));
    in_else_ = statement.is("else") || statement.is("elif");
    in_handler_ = statement.is("except") && (statement.head.find("KeyError") != std::string::npos ||
                                             statement.head.find("AttributeError") != std::string::npos);
  }

  // The first of these comes earlier in the same block.
  void pass_by(std::span<const PythonStatement> from) {
    const PythonStatement& statement = from.front();
    const auto block_end = std::find_if(from.begin() + 1, from.end(),
                                        [&](const PythonStatement& later) { return later.indent <= statement.indent; });
    const std::string& ending = block_end == from.begin() + 1 ? statement.rest : block_end[-1].head;
    const bool returns = trim(ending).starts_with("return");
    if ((statement.is("if") || statement.is("elif")) && (returns || in_else_))
      names.merge(missing_if(statement.head, false));
    if (statement.is("try") && (returns || in_handler_)) names.merge(names_in(ending));
    in_else_ &= statement.is("elif");
    in_handler_ &= statement.is("except");
    follow_alias(statement.head);
  }

  // `value = table.get(key)`, or `table = self.table`.
  void follow_alias(const std::string& code) {
    static const std::regex kAlias(R"(^(\w+) *= *([\w.]+(?:\.get\(.*)?|getattr\(.*)$)");
    if (std::smatch match; std::regex_search(code, match, kAlias) && names.contains(match.str(1)))
      names.merge(names_in(match.str(2)));
  }

  bool in_else_ = false;
  bool in_handler_ = false;
};

}  // namespace

FirstUse read_first_use(std::span<const std::string> lines) {
  static const std::regex kMemoiser(R"(^@(?!pytest\.)(?:\w+\.)*(?:lru_cache|cache|cached\w*|memoi[sz]e\w*)\b)");
  const std::vector<PythonStatement> statements = last_statements(lines);
  if (statements.empty()) return {};
  const Conditions conditions(statements);
  if (!conditions.definition) return {};

  FirstUse found{conditions.names};
  for (size_t i = *conditions.definition; i-- > 0 && statements[i].head.starts_with('@');)
    found.is_memoised |= std::regex_search(statements[i].head, kMemoiser);
  for (const PythonStatement& statement : std::span(statements).subspan(*conditions.definition)) {
    const size_t lookup = statement.head.find(" not in ");
    if (!statement.is("global") && lookup == std::string::npos) continue;
    for (const std::string& name : names_in(statement.head.substr(statement.is("global") ? 0 : lookup)))
      found.outlives_call |= found.names.contains(name);
  }
  return found;
}

}  // namespace gpuleak::report
