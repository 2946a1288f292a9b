#include "report/attribute/place.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <tuple>

#include "report/format/text_tools.h"
#include "report/symbolise/names.h"
#include "report/symbolise/project_folder.h"

namespace gpuleak::report {
namespace {

// The compiler's name for a function counts only if the line itself has it, as where a line holds whole functions.
Place place_by_text(const Frame& site, const Source& source) {
  const auto& [code, scope, repeats, heading, overloaded, words, heading_words] = source.statement;
  const std::string function = lasting_name(site.function);
  const bool defined_here = !function.empty() && code.find(function) != std::string::npos && !has_word(scope, function);
  const std::string inside = defined_here ? fmt::format("{}{}{}", scope, scope.empty() ? "" : "::", function) : scope;
  return {fmt::format("{}|{}|{}|{}", file_name(site.file), inside, code, repeats),
          source.folder,
          source.path,
          {site.line},
          "",
          heading,
          overloaded};
}

// Counted from the start of its function, a line stays put while others change.
Place place_by_line(const Frame& site, const std::string& call, const SiteFacts& facts) {
  const bool named = !is_made_by_compiler(site.function);
  const int64_t line = int64_t{site.line} - (named ? facts.location.function_line : 0);
  return {fmt::format("{}|{}|{}|{:+}", file_name(site.file), named ? qualified_name(site.function) : "", call, line),
          "",
          site.file,
          {site.line},
          facts.build};
}

Place place_by_code(const Trace& trace, size_t index, const SiteFacts& facts) {
  const Frame& site = trace.frames[index];
  const std::string& call = call_at_site(trace);
  Place place{"", "", site.module, offsets_of_site(trace), facts.build};
  std::string which = facts.call_number;
  if (site.function.empty() || which.empty()) which = fmt::format("{:x}", fmt::join(place.position, ","));
  // Calls are numbered for each callee, and a header's template or a wrapper may stand between the site and the call.
  const Role called = index > 0 ? trace.frames[index - 1].role : Role::cuda;
  if (!site.function.empty() && (called == Role::header || called == Role::allocator))
    which += " of " + trace.frames[index - 1].function;
  place.name = fmt::format("{}|{}|{}|{}", module_stem(site.module), without_rust_hash(site.function), call, which);
  return place;
}

}  // namespace

bool Place::operator<(const Place& other) const {
  return std::tie(name, file, position) < std::tie(other.name, other.file, other.position);
}

Place place_of(const Trace& trace, const SiteFacts& facts) {
  if (!trace.site) return {call_at_site(trace) + "|0", "", "", {}};
  const Frame& site = trace.frames.at(*trace.site);
  if (site.file.empty()) return place_by_code(trace, *trace.site, facts);
  return facts.source.statement.code.empty() ? place_by_line(site, call_at_site(trace), facts)
                                             : place_by_text(site, facts.source);
}

std::string digest(std::string_view text, std::string_view earlier) {
  uint64_t hash = 0;
  std::from_chars(earlier.data(), earlier.data() + earlier.size(), hash, 16);
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

std::string hash_of(const Place& place) {
  // The same whether the project's top was found or the compiler ran there.
  const std::string_view folder = below_top(place.folder);
  return digest(
      fmt::format("{}{}{}{}", folder, folder.empty() ? "" : "/", place.name, place.overloaded ? place.heading : ""));
}

const std::string& call_at_site(const Trace& trace) { return trace.owner == kApplication ? trace.call : trace.entry; }

std::vector<uint64_t> offsets_of_site(const Trace& trace) {
  const Frame* site = trace.site_frame();
  if (site == nullptr) return {};
  if (!site->function.empty()) return {site->offset};
  // This may be a frame of a wrapper or the static runtime, which all of the program's calls pass through.
  std::vector<uint64_t> offsets;
  for (const Frame& frame : trace.frames) {
    if (frame.module == site->module) offsets.push_back(frame.offset);
  }
  return offsets;
}

std::string_view module_stem(std::string_view module) {
  const std::string_view name = file_name(module);
  return name.substr(0, name.rfind(".so"));
}

}  // namespace gpuleak::report
