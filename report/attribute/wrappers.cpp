#include "report/attribute/wrappers.h"

#include <algorithm>
#include <cctype>

#include "report/format/text_tools.h"
#include "report/symbolise/names.h"

namespace gpuleak::report {
namespace {

// Of snake_case and camelCase alike, in lower case.
std::vector<std::string> parts_of_name(std::string_view name) {
  std::vector<std::string> parts(1);
  unsigned char last = 0;
  for (const unsigned char c : name) {
    if (std::isalpha(c) == 0 || (std::isupper(c) != 0 && std::islower(last) != 0)) parts.emplace_back();
    if (std::isalpha(c) != 0) parts.back() += static_cast<char>(std::tolower(c));
    last = c;
  }
  return parts;
}

bool means_release(std::string_view word) {
  return word.ends_with("free") || is_any_of(word, {"dealloc", "deallocate"});
}

bool means_allocation(std::string_view word) {
  return (word.ends_with("alloc") || word.ends_with("allocate")) && !means_release(word);
}

bool tells_of_piece(std::string_view call) { return call.starts_with("gpuleak_pool_") || call.starts_with("nvtxMem"); }

std::string class_of(const Frame& frame) {
  const std::string name = qualified_name(frame.function);
  const size_t end = name.rfind("::");
  return end != std::string::npos ? name.substr(0, end) : "";
}

}  // namespace

bool is_pools_own_code(const Trace& trace) {
  if (!tells_of_piece(trace.call)) return false;
  const auto inner = trace.frames.first(*trace.site);
  const auto teller = std::ranges::find(inner, Role::allocator, &Frame::role);
  if (teller == inner.end()) return true;
  // A compiler may split a function in two.
  if (teller->function == trace.site_frame()->function) return true;
  // The other methods of its class count too. A namespace, whose name is seldom a capital's, may hold its users too.
  const std::string name = class_of(*teller);
  const size_t last_part = name.rfind(':') + 1;
  return teller->guessed && !name.empty() && std::isupper(static_cast<unsigned char>(name[last_part])) != 0 &&
         name == class_of(*trace.site_frame());
}

std::optional<size_t> caller_of_site(const Trace& trace) {
  const Frame* site = trace.site_frame();
  if (site == nullptr || site->module.empty() || site->function.empty()) return std::nullopt;
  // What a library, a test framework or the exit calls back has no caller of the user's.
  for (size_t i = *trace.site + 1; i < trace.frames.size(); ++i) {
    const Role role = trace.frames[i].role;
    if (role <= Role::package) return i;
    if (role != Role::header && role != Role::allocator) break;
  }
  return std::nullopt;
}

bool is_named_like_wrapper(const Trace& trace, const SourceCall& call) {
  const std::string& function = trace.site_frame()->shown_name();
  const std::vector<std::string> called = parts_of_name(trace.call);
  const std::vector<std::string> name = parts_of_name(lasting_name(function));
  const bool releases = std::ranges::any_of(called, means_release) || trace.call == "nvtxMemRegionsUnregister";
  if (releases) {
    return call.uses_parameter && (std::ranges::any_of(name, means_release) || has_word(function, "operator delete"));
  }
  const bool allocates =
      std::ranges::any_of(called, means_allocation) || is_any_of(trace.call, {"cuMemCreate", "nvtxMemRegionsRegister"});
  return allocates && call.may_hand_out &&
         (std::ranges::any_of(name, means_allocation) || has_word(function, "operator new"));
}

std::set<LineKey> lines_used_like_wrappers(const record::Process& process, const std::vector<const Origin*>& origins) {
  struct Use {
    bool released_inside = false;
    std::set<LineKey> callers;
  };
  std::map<LineKey, Use> uses;
  for (const record::Release& release : process.releases) {
    const Origin& acquired = *origins.at(release.acquired);
    if (!acquired.may_be_wrapper || acquired.library != nullptr) continue;
    const std::string& function = acquired.trace->site_frame()->function;
    const SharedFrames& releasing = origins.at(release.released)->trace->frames;
    uses[acquired.line].released_inside |= std::ranges::find(releasing, function, &Frame::function) != releasing.end();
  }
  std::set<LineKey> lines;
  if (uses.empty()) return lines;
  for (const Origin* origin : origins) {
    const auto use = origin->may_be_wrapper ? uses.find(origin->line) : uses.end();
    if (use == uses.end() || use->second.released_inside) continue;
    use->second.callers.insert(origin->calling_line);
    if (use->second.callers.size() > 1) lines.insert(origin->line);
  }
  return lines;
}

}  // namespace gpuleak::report
