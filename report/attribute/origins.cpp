#include "report/attribute/origins.h"

#include <fmt/core.h>

#include <cctype>
#include <filesystem>

#include "report/format/text_tools.h"
#include "report/symbolise/names.h"

namespace gpuleak::report {
namespace {

void assign(Frame& frame, const Library& library) {
  frame.role = library.role;
  if (library.role == Role::library) frame.library = library.name;
}

// Reformatting a line, or commenting on it, must not change an id.
std::string normalised_source(const Frame& frame) {
  std::string_view code = frame.source;
  code = code.substr(0, frame.module.empty() ? code.find(" #") : code.find("//"));
  std::string result;
  for (size_t at = 0; at < code.size(); ++at) {
    if (code.substr(at).starts_with("/*")) {
      at = std::min(code.find("*/", at + 2), code.size()) + 1;
    } else if (std::isspace(static_cast<unsigned char>(code[at])) == 0) {
      result += code[at];
    }
  }
  return result;
}

Place place_of(const Trace& trace) {
  const Frame* site = trace.site_frame();
  const std::string& call = trace.owner == kApplication ? trace.call : trace.entry;
  if (site == nullptr) return {call, "", {}};
  const std::string function = bare_name(site->function);
  if (!site->file.empty()) {
    const std::string code = normalised_source(*site);
    return {
        fmt::format("{}|{}|{}", file_name(site->file), function, code.empty() ? call : code), site->file, {site->line}};
  }
  const std::string_view module = file_name(site->module);
  Place place{
      fmt::format("{}|{}|{}", module.substr(0, module.rfind(".so")), function, call), site->module, {site->offset}};
  if (function.empty()) {
    // This may be a frame of the static runtime, which all of the program's calls pass through.
    place.position.clear();
    for (const Frame& frame : trace.frames) {
      if (frame.module == site->module) place.position.push_back(frame.offset);
    }
  }
  return place;
}

void append_number(std::string& key, uint64_t value) {
  key.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace

Origins::Module& Origins::intern(const record::Module& module) {
  const auto [entry, added] = modules_.try_emplace({module.path, module.build_id});
  if (added) {
    entry->second.file = module;
    entry->second.library =
        libraries_.of_module(module.path, [&](auto text) { return symbols_.mentions(module, text); });
  }
  return entry->second;
}

const std::vector<Frame>& Origins::frames_at(Module& module, uint64_t address) {
  const auto [entry, added] = module.frames.try_emplace(address);
  std::vector<Frame>& frames = entry->second;
  if (!added) return frames;

  const bool owned = module.library != nullptr && module.library->role == Role::application;
  const bool foreign = module.library != nullptr && !owned;
  if (!foreign && module.frames.size() == 1) {
    if (std::string trouble = symbols_.trouble(module.file); !trouble.empty()) troubles_.insert(std::move(trouble));
  }
  for (Location& location : symbols_.locate(module.file, address)) {
    Frame& frame = frames.emplace_back();
    frame.function = std::move(location.function);
    frame.file = std::move(location.file);
    frame.line = location.line;
    frame.module = module.file.path;
    frame.offset = address;
    frame.inlined = true;
    const Library* by_code = libraries_.of_code(frame.function, frame.file);
    // A library carries its own copy of the runtime, and UCX its hooks.
    const bool is_plumbing = by_code != nullptr && (by_code->role == Role::cuda || by_code->role == Role::interposer);
    if (foreign && !is_plumbing) {
      assign(frame, *module.library);
    } else if (by_code != nullptr && !(owned && by_code->role == Role::library)) {
      assign(frame, *by_code);
    } else if (!owned && is_installed_package(frame.module)) {
      frame.role = Role::package;
    }
    if (frame.role <= Role::package && !frame.file.empty()) frame.source = symbols_.source_line(frame.file, frame.line);
  }
  frames.back().inlined = false;
  return frames;
}

PythonCall Origins::python_call(const record::PythonFrame& raw, const std::string& directory) {
  Frame frame;
  frame.function = raw.function;
  frame.line = raw.line;
  frame.file =
      raw.file.starts_with('<') ? raw.file : (std::filesystem::path(directory) / raw.file).lexically_normal().string();
  assign(frame, libraries_.of_python_file(frame.file));
  if (frame.role <= Role::package) frame.source = symbols_.source_line(frame.file, frame.line);
  return {std::move(frame), raw.entry};
}

Origin Origins::make_origin(const record::Stack& stack, const std::vector<Module*>& modules,
                            const std::string& directory) {
  std::vector<Frame> native;
  native.reserve(stack.frames.size());
  for (const record::Frame& raw : stack.frames) {
    if (raw.module >= 0) {
      const std::vector<Frame>& frames = frames_at(*modules.at(raw.module), raw.address);
      native.insert(native.end(), frames.begin(), frames.end());
    } else {
      // Generated code, such as a libffi closure, has no line to show.
      native.emplace_back().offset = raw.address;
      native.back().role = Role::system;
    }
  }
  std::vector<PythonCall> python;
  python.reserve(stack.python.size());
  for (const record::PythonFrame& raw : stack.python) python.push_back(python_call(raw, directory));

  Trace trace = attribute(stack.call, merge_python(std::move(native), std::move(python)));
  trace.truncated = stack.truncated;
  Origin origin;
  origin.hooked = without_abi_suffix(stack.call);
  origin.place = &*places_.insert(place_of(trace)).first;
  origin.library = libraries_.named(trace.owner);
  origin.phase = phase_of(trace);
  origin.runtimes_own = may_be_runtimes_own(trace);
  origin.trace = std::make_shared<const Trace>(std::move(trace));
  return origin;
}

std::vector<const Origin*> Origins::resolve(const record::Process& process) {
  std::vector<Module*> modules;
  modules.reserve(process.modules.size());
  for (const record::Module& module : process.modules) modules.push_back(&intern(module));

  std::vector<const Origin*> result;
  result.reserve(process.stacks.size());
  std::string key;
  for (const record::Stack& stack : process.stacks) {
    key.assign(stack.call).push_back('\0');
    append_number(key, stack.frames.size());
    for (const record::Frame& frame : stack.frames) {
      // Code outside any file lies at another address in every rank.
      append_number(key, frame.module < 0 ? 0 : reinterpret_cast<uintptr_t>(modules.at(frame.module)));
      append_number(key, frame.module < 0 ? 0 : frame.address);
    }
    for (const record::PythonFrame& frame : stack.python) {
      if (!frame.file.starts_with('/')) key += process.identity.directory;
      key.append(frame.file).append(1, '\0').append(frame.function).push_back('\0');
      append_number(key, frame.line);
    }
    auto found = origins_.find(key);
    if (found == origins_.end())
      found = origins_.emplace(key, make_origin(stack, modules, process.identity.directory)).first;
    result.push_back(&found->second);
  }
  return result;
}

std::string Origins::stable_name(const Place& place) const {
  if (ordinals_.size() != places_.size()) {
    const Place* previous = nullptr;
    for (const Place& next : places_) {
      const size_t ordinal = previous != nullptr && previous->anchor == next.anchor ? ordinals_[previous] + 1 : 0;
      ordinals_[&next] = ordinal;
      previous = &next;
    }
  }
  return fmt::format("{}|{}", place.anchor, ordinals_.at(&place));
}

}  // namespace gpuleak::report
