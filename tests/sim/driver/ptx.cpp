#include "tests/sim/driver/ptx.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <span>
#include <string_view>

#include "tests/sim/driver/device.h"

namespace sim {
namespace {

using Tokens = std::span<const std::string_view>;

bool begins_with(const char* text, std::string_view prefix) {
  return std::ranges::all_of(prefix, [&](char letter) { return *text++ == letter; });
}

const char* skip_past(const char* text, std::string_view end) {
  while (*text && !begins_with(text, end)) ++text;
  return *text ? text + end.size() : text;
}

const char* skip_blanks(const char* text) {
  while (true) {
    if (begins_with(text, "//")) {
      text = skip_past(text, "\n");
    } else if (begins_with(text, "/*")) {
      text = skip_past(text + 2, "*/");
    } else if (*text && std::strchr(" \t\r\n", *text)) {
      ++text;
    } else {
      return text;
    }
  }
}

// A dot starts a new token, so `ld.global.u32` is three.
std::vector<std::string_view> tokenize(const char* text) {
  constexpr const char* kPunctuation = "(){}[],;/";
  constexpr const char* kEnds = "(){}[],;/. \t\r\n";
  std::vector<std::string_view> tokens;
  while (*(text = skip_blanks(text))) {
    const char* end = text + 1;
    if (*text == '"') {
      end = skip_past(end, "\"");
    } else if (!std::strchr(kPunctuation, *text)) {
      end += std::strcspn(end, kEnds);
    }
    tokens.emplace_back(text, end);
    text = end;
  }
  return tokens;
}

std::size_t number_in(std::string_view digits) {
  std::size_t value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

// Zero unless the token is a type, such as `.u64`.
std::size_t type_bytes(std::string_view token) {
  const bool may_be_type = token.size() > 2 && token[0] == '.' && std::strchr("bfsu", token[1]);
  return may_be_type ? number_in(token.substr(2)) / 8 * (token.ends_with("x2") ? 2 : 1) : 0;
}

// Takes the tokens before the first `end` off the front, and drops that one.
Tokens take_until(Tokens& tokens, std::string_view end) {
  const Tokens taken(tokens.begin(), std::ranges::find(tokens, end));
  tokens = tokens.subspan(std::min(taken.size() + 1, tokens.size()));
  return taken;
}

void add_parameter(Kernel& kernel, Tokens declaration) {
  std::size_t element = 0;
  std::size_t count = 1;
  std::size_t alignment = 1;
  bool is_pointer = false;  // An alignment that follows `.ptr` is that of the target.
  for (std::size_t i = 0; i + 1 < declaration.size(); ++i) {
    const std::string_view token = declaration[i];
    is_pointer |= token == ".ptr";
    element = std::max(element, type_bytes(token));
    if (token == ".align" && !is_pointer) alignment = number_in(declaration[i + 1]);
    if (token == "[") count *= number_in(declaration[i + 1]);
  }
  if (element == 0) return;
  kernel.parameters.push_back({round_up(kernel.argument_bytes(), std::max(alignment, element)), element * count});
}

// Takes all the tokens after the opening brace.
bool uses_global_memory(Tokens body) {
  int depth = 1;
  for (std::size_t i = 0; i + 1 < body.size() && depth > 0; ++i) {
    if (body[i] == "{") ++depth;
    if (body[i] == "}") --depth;
    if ((body[i] == "ld" || body[i] == "st") && body[i + 1] == ".global") return true;
  }
  return false;
}

}  // namespace

bool is_ptx(const char* image) { return begins_with(skip_blanks(image), ".version"); }

std::vector<Kernel> read_kernels(const char* ptx) {
  const std::vector<std::string_view> all = tokenize(ptx);
  std::vector<Kernel> found;
  Tokens rest = all;
  for (take_until(rest, ".entry"); !rest.empty(); take_until(rest, ".entry")) {
    Kernel& kernel = found.emplace_back(Kernel{std::string(rest.front())});
    Tokens head = take_until(rest, "{");
    take_until(head, "(");
    for (Tokens list = take_until(head, ")"); !list.empty();) add_parameter(kernel, take_until(list, ","));
    kernel.uses_global_memory = uses_global_memory(rest);
  }
  return found;
}

}  // namespace sim
