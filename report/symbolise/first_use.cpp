#include "report/symbolise/first_use.h"

#include <algorithm>
#include <optional>
#include <regex>

#include "report/format/text_tools.h"

namespace gpuleak::report {
namespace {

// The place of the `def` around the last line.
std::optional<size_t> find_definition(std::span<const std::string> lines) {
  size_t indent = lines.back().find_first_not_of(" \t");
  for (size_t i = lines.size(); i-- > 0;) {
    const std::string_view code = trim(lines[i]);
    const size_t own = lines[i].find_first_not_of(" \t");
    if (code.empty() || code.starts_with('#') || code.starts_with(')') || (own >= indent && i + 1 != lines.size()))
      continue;
    if (code.starts_with("def ") || code.starts_with("async def ")) return i;
    if ((indent = own) == 0) break;
  }
  return std::nullopt;
}

std::set<std::string> captures(const std::string& code, const std::regex& pattern) {
  std::set<std::string> names;
  for (std::sregex_iterator match(code.begin(), code.end(), pattern), end; match != end; ++match)
    names.insert(match->str(1));
  return names;
}

}  // namespace

FirstUse read_first_use(std::span<const std::string> lines) {
  constexpr size_t kLongestCode = 300;
  static const std::regex kDecorator(R"(^@[\w.]*(cache|memoi))");
  static const std::regex kCondition(R"(^(?:el)?if\b[^:]*)");
  static const std::regex kIsNone(R"((\w+) is (?:not )?None)");
  static const std::regex kIsEmpty(R"(\bnot (?:\w+\.)*(\w+)\s*(?:$|\)|and\b|or\b))");
  static const std::regex kHasKey(R"(\bin (?:\w+\.)*(\w+))");
  static const std::regex kGets(R"((\w+)\.(?:get|setdefault)\()");
  static const std::regex kHasAttribute(R"(\b(?:has|get)attr\([^,]*, *['"](\w+))");
  static const std::regex kIndexes(R"((?:return |= *)(?:\w+\.)*(\w+)\[)");
  static const std::regex kWord(R"((\w+))");

  FirstUse found;
  const std::optional<size_t> definition = find_definition(lines);
  if (!definition) return found;
  for (size_t i = *definition; i-- > 0 && trim(lines[i]).starts_with('@');)
    found.is_memoised |= std::regex_search(std::string(trim(lines[i]).substr(0, kLongestCode)), kDecorator);

  std::set<std::string> lasting;
  std::set<std::string> indexed;
  for (const std::string& line : lines.subspan(*definition + 1)) {
    const std::string code(trim(line.substr(0, std::min(line.find('#'), kLongestCode))));
    if (std::smatch match; std::regex_search(code, match, kCondition)) {
      found.names.merge(captures(match.str(), kIsNone));
      found.names.merge(captures(match.str(), kIsEmpty));
      found.names.merge(captures(match.str(), kHasKey));
      if (match.str().find(" not in ") != std::string::npos) lasting.merge(captures(match.str(), kHasKey));
    }
    found.names.merge(captures(code, kGets));
    found.names.merge(captures(code, kHasAttribute));
    indexed.merge(captures(code, kIndexes));
    if (code.starts_with("except KeyError")) found.names.insert(indexed.begin(), indexed.end());
    if (code.starts_with("global ")) lasting.merge(captures(code, kWord));
  }
  found.outlives_call =
      std::ranges::any_of(lasting, [&](const std::string& name) { return found.names.contains(name); });
  return found;
}

}  // namespace gpuleak::report
