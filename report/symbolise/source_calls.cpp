#include "report/symbolise/source_calls.h"

#include <algorithm>

#include "report/format/text_tools.h"
#include "report/symbolise/names.h"

namespace gpuleak::report {
namespace {

constexpr size_t kNone = std::string_view::npos;
using Words = std::vector<std::string_view>;

Words names_of(std::string_view text) {
  Words names;
  for (auto at = text.begin(); (at = std::find_if(at, text.end(), is_name_character)) != text.end();) {
    const auto end = std::find_if_not(at, text.end(), is_name_character);
    names.emplace_back(at, end);
    at = end;
  }
  return names;
}

size_t place_in(std::string_view text, std::string_view part) { return static_cast<size_t>(part.data() - text.data()); }

char character_after(std::string_view text, std::string_view part) {
  const std::string_view rest = trim(text.substr(place_in(text, part) + part.size()));
  return rest.empty() ? ';' : rest.front();
}

bool has_any(std::string_view text, const Words& wanted) {
  const Words names = names_of(text);
  return std::ranges::find_first_of(names, wanted) != names.end();
}

// Each is the last name before a comma, a default value or the closing bracket.
Words parameters_in(std::string_view list) {
  Words parameters = names_of(list);
  std::erase_if(parameters, [&](std::string_view name) {
    return name == "void" || std::string_view(",=)[").find(character_after(list, name)) == kNone;
  });
  return parameters;
}

bool returns_only_status(std::string_view type) {
  return type.find_first_of("*&") == kNone && has_any(type, {"void", "bool", "int", "cudaError_t", "CUresult"});
}

bool declares(std::string_view code, std::string_view variable) {
  return std::ranges::any_of(names_of(code), [&](std::string_view name) {
    if (name != variable || std::string_view(";={,[(").find(character_after(code, name)) == kNone) return false;
    const std::string_view before = trim(code.substr(0, place_in(code, name)));
    return !before.empty() && !before.ends_with("->") && !before.ends_with("else") &&
           (is_name_character(before.back()) || before.back() == '*' || before.back() == '>');
  });
}

// As in `*out = (T*)variable;`, but not `status = use(variable);`.
bool copies(std::string_view code, std::string_view variable) {
  return std::ranges::any_of(names_of(code), [&](std::string_view name) {
    const std::string_view before = code.substr(0, place_in(code, name));
    const std::string_view value = before.substr(std::min(before.find_last_of("=;{}"), before.size()));
    const size_t open = value.rfind('(');
    const bool is_argument = open != kNone && open > 0 && is_name_character(value[open - 1]);
    return name == variable && value.starts_with('=') && !is_argument;
  });
}

// A function's body, cut at one of its calls.
struct Around {
  std::string_view before;     // the statements before the call's
  std::string_view statement;  // the call's
  std::string_view receiver;   // where its result goes
  std::string_view after;
};

Around cut_at(std::string_view body, std::string_view call) {
  const size_t at = place_in(body, call);
  const size_t start = body.find_last_of(";{}", at) + 1;
  const size_t end = std::min(body.find(';', at), body.size());
  const std::string_view left = body.substr(start, at - start);
  const std::string_view arguments = body.substr(at + call.size(), end - at - call.size());
  // CUDA's calls return a status, and give their result through the first argument.
  const bool assigned = !call.starts_with("cu") && left.find('=') != kNone;
  const std::string_view receiver =
      assigned ? left.substr(0, left.find('=')) : arguments.substr(0, arguments.find(','));
  return {body.substr(0, assigned ? at : start), body.substr(start, end - start), receiver, body.substr(end)};
}

bool may_hand_out(const Around& call, const Words& parameters, uint32_t like_calls) {
  if (has_any(call.receiver, parameters)) return true;
  for (const std::string_view name : names_of(call.receiver)) {
    if (declares(call.before, name)) return copies(call.after, name);
  }
  // A member or a global. A container's method fills one, to its caller's measure.
  return like_calls <= 1 && has_any(call.statement, parameters);
}

}  // namespace

std::pair<const size_t, CallReader::Function>& CallReader::function_at(std::span<const Statement> statements,
                                                                       size_t line) {
  if (const auto known = by_end_.upper_bound(line); known != by_end_.end() && known->second.first <= line)
    return *known;
  const Statement& own = statements[line];
  const auto is_outside = [&](const Statement& other) {
    return own.heading.empty() || other.scope != own.scope || other.heading != own.heading;
  };
  Function function{line, {}};
  size_t end = line + 1;
  while (function.first > 0 && !is_outside(statements[function.first - 1])) --function.first;
  while (end < statements.size() && !is_outside(statements[end])) ++end;
  for (size_t i = function.first; i < end; ++i) {
    for (const std::string_view name : names_of(statements[i].words)) {
      std::vector<size_t>& lines = function.lines_by_word[lower_case(name)];
      if (lines.empty() || lines.back() != i) lines.push_back(i);
    }
  }
  return *by_end_.emplace(end, std::move(function)).first;
}

SourceCall CallReader::read(std::span<const Statement> statements, size_t line, std::string_view callee) {
  // What becomes of a call's result is looked for this near to it.
  constexpr size_t kNearLines = 200;
  const Statement& own = statements[line];
  SourceCall call;
  if (!has_word(own.words, callee)) return call;
  auto& [end, function] = function_at(statements, line);
  // A name such as ~Pool is more than a word.
  const auto [naming, added] = function.lines_by_word.try_emplace(lower_case(callee));
  std::vector<size_t>& lines = naming->second;
  for (size_t i = function.first; added && i < end; ++i) {
    if (has_word(statements[i].words, callee)) lines.push_back(i);
  }
  call.index = static_cast<uint32_t>(std::ranges::lower_bound(lines, line) - lines.begin());
  call.of = static_cast<uint32_t>(lines.size());

  std::string text;
  size_t own_start = 0;
  for (size_t i = line - std::min(line - function.first, kNearLines); i < std::min(end, line + kNearLines); ++i) {
    if (i == line) own_start = text.size();
    text.append(statements[i].words).push_back(' ');
  }

  // A function that fits on one line has its heading there.
  const std::string_view body = text;
  const std::string_view heading = own.heading.empty() ? body.substr(0, body.find('{')) : own.heading_words;
  const size_t list = heading.find('(', heading.rfind("]]") + 1);
  const Words names = names_of(body.substr(own_start));
  const auto name = std::ranges::find(names, callee);
  if (list == kNone || name == names.end() || body.find(';') == kNone) return call;
  const Words parameters = parameters_in(heading.substr(list));
  const Around around = cut_at(body, *name);
  call.uses_parameter = has_any(around.statement, parameters);
  call.may_hand_out = !returns_only_status(heading.substr(0, list)) || may_hand_out(around, parameters, call.of);
  return call;
}

}  // namespace gpuleak::report
