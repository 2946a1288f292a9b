#include "report/attribute/origins.h"

#include <algorithm>
#include <utility>

#include "report/attribute/wrappers.h"
#include "report/symbolise/names.h"

namespace gpuleak::report {
namespace {

void append_number(std::string& key, uint64_t value) {
  key.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// Equal for stacks that come out alike, in whichever process.
void write_key(std::string& key, const record::Stack& stack, const FrameFinder::Modules& modules,
               const std::string& directory) {
  key.assign(stack.call).push_back('\0');
  append_number(key, stack.frames.size());
  bool in_region = false;
  for (const record::Frame& frame : stack.frames) {
    // Code outside any file lies at another address in every rank.
    append_number(key, frame.module < 0 ? 0 : reinterpret_cast<uintptr_t>(modules.at(frame.module)));
    append_number(key, frame.module < 0 ? 0 : frame.address);
    in_region |= frame.module >= 0 && modules.at(frame.module)->runs_regions();
  }
  for (const record::PythonFrame& frame : stack.python) {
    if (!frame.file.starts_with('/')) key += directory;
    key.append(frame.file).append(1, '\0').append(frame.function).push_back('\0');
    append_number(key, frame.line);
  }
  if (!in_region) return;
  // A worker's stack may not show whose region it ran.
  for (const FrameFinder::Module* module : modules) {
    if (module->is_programs()) append_number(key, reinterpret_cast<uintptr_t>(module));
  }
}

LineKey line_key(const Frame& frame) {
  const std::hash<std::string> hash;
  return frame.file.empty() ? hash(frame.module) * 31 + frame.offset : hash(frame.file) * 31 + frame.line;
}

void take_for_wrapper(Trace& trace) {
  const std::optional<size_t> caller = caller_of_site(trace);
  Frame& wrapper = trace.frames[*trace.site];
  wrapper.role = Role::allocator;
  wrapper.guessed = true;
  trace.site = caller;
}

void find_keeper(Origin& origin, const Trace& trace, const KnownLibraries& libraries) {
  for (const Frame& frame : trace.frames.first(trace.site.value_or(trace.frames.size()))) {
    const Library* allocator = frame.role == Role::allocator ? libraries.named(frame.library) : nullptr;
    if (allocator == nullptr || allocator->shutdown.empty() || !allocator->keeps_until_shutdown(frame.function))
      continue;
    origin.keeper = allocator;
    origin.starts_keeper |= allocator->starts_up(frame.function);
  }
}

const Library* pool_of(const Origin& origin, const Trace& trace, const KnownLibraries& libraries) {
  if (origin.library != nullptr && origin.library->pool && origin.library->pool_code.empty()) return origin.library;
  for (const Frame& frame : trace.frames.first(trace.site.value_or(trace.frames.size()))) {
    const Library* library = frame.library.empty() ? nullptr : libraries.named(frame.library);
    if (library != nullptr && library->fills_pool(frame.function)) return library;
  }
  return nullptr;
}

}  // namespace

Place Origins::place_of_site(const Trace& trace, const Modules& modules) {
  const Frame* site = trace.site_frame();
  return place_of(trace, site != nullptr ? frames_.facts_of(*site, modules) : SiteFacts());
}

void Origins::mark_other_sites(Trace& trace, bool may_be_wrapper, const Modules& modules) {
  const std::optional<size_t> site = trace.site;
  const std::optional<size_t> caller = may_be_wrapper ? caller_of_site(trace) : std::nullopt;
  bool innermost = true;
  for (size_t i = 0; i < trace.frames.size(); ++i) {
    Frame& frame = trace.frames[i];
    const bool is_folded = frame.role == Role::allocator && i < site.value_or(trace.frames.size());
    frame.place.clear();
    if (i != caller && !(is_folded && (std::exchange(innermost, false) || frame.guessed))) continue;
    trace.site = i;
    frame.place = hash_of(place_of_site(trace, modules));
  }
  trace.site = site;
}

void Origins::settle_site(Origin& origin, Trace trace, const Modules& modules) {
  origin.may_be_wrapper = false;
  while (const std::optional<size_t> caller = caller_of_site(trace)) {
    const Frame& site = *trace.site_frame();
    if (named_as_wrapper(site, libraries_) == false) break;
    const SourceCall call = frames_.call_of(trace, *trace.site, modules);
    if (!is_pools_own_code(trace) && !is_named_like_wrapper(trace, call)) {
      origin.may_be_wrapper = call.may_hand_out;
      origin.line = line_key(site);
      origin.calling_line = line_key(trace.frames[*caller]);
      break;
    }
    take_for_wrapper(trace);
  }
  mark_other_sites(trace, origin.may_be_wrapper, modules);
  origin.place = &*places_.insert(place_of_site(trace, modules)).first;
  origin.unread_debug = trace.site ? frames_.unread_debug(*trace.site_frame(), modules) : "";
  frame_pool_.share(trace.frames);
  origin.trace = std::make_shared<const Trace>(std::move(trace));
}

Origin Origins::make_origin(const record::Stack& stack, const Modules& modules, const std::string& directory) {
  Trace trace = attribute(stack.call, frames_.of(stack, modules, directory), libraries_);
  trace.truncated = stack.truncated;
  Origin origin;
  for (size_t i = 0; i < trace.frames.size(); ++i) {
    Frame& frame = trace.frames[i];
    // How CUDA gets to the driver depends on whether it has started yet.
    if (frame.role != Role::cuda) origin.call_path = origin.call_path * 1'000'003 + line_key(frame);
    if (!frame.standing) continue;
    const SourceCall call = frames_.call_of(trace, i, modules);
    frame.standing->index = call.index;
    frame.standing->of = call.of;
  }
  origin.hooked = without_abi_suffix(stack.call);
  origin.library = libraries_.named(trace.owner);
  origin.phase = phase_of(trace);
  origin.runtimes_own = may_be_runtimes_own(trace);
  origin.lost_its_frame = stack.python.empty() && ends_in_tail_call(trace, libraries_);
  origin.pool = pool_of(origin, trace, libraries_);
  find_keeper(origin, trace, libraries_);
  settle_site(origin, std::move(trace), modules);
  return origin;
}

const Origin* Origins::seen_through(const Origin& origin, const Modules& modules) {
  const auto [known, added] = seen_through_.try_emplace(&origin, origin);
  if (added) {
    Trace trace = *origin.trace;
    take_for_wrapper(trace);
    settle_site(known->second, std::move(trace), modules);
  }
  return &known->second;
}

std::vector<const Origin*> Origins::resolve(const record::Process& process) {
  const Modules modules = frames_.modules_of(process);
  std::vector<const Origin*> result;
  result.reserve(process.stacks.size());
  std::string key;
  for (const record::Stack& stack : process.stacks) {
    write_key(key, stack, modules, process.identity.directory);
    auto found = origins_.find(key);
    if (found == origins_.end())
      found = origins_.emplace(key, make_origin(stack, modules, process.identity.directory)).first;
    result.push_back(&found->second);
  }
  // One layer of wrappers at a time.
  for (std::set<LineKey> lines; !(lines = lines_used_like_wrappers(process, result)).empty();) {
    for (const Origin*& origin : result) {
      if (origin->may_be_wrapper && lines.contains(origin->line)) origin = seen_through(*origin, modules);
    }
  }
  return result;
}

}  // namespace gpuleak::report
