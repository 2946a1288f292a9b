#include "report/attribute/frames.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "report/symbolise/names.h"
#include "report/symbolise/rust_names.h"

namespace gpuleak::report {
namespace {

void assign(Frame& frame, const Library& library) {
  frame.role = library.role;
  if (library.role == Role::library || library.role == Role::allocator) frame.library = library.name;
}

void show_source(Frame& frame, const Source& source) {
  frame.source = source.text;
  if (!source.text.empty()) frame.standing = {source.statement.scope, source.statement.repeats};
}

// The user's word on wrappers comes before the list's.
void apply_named_wrappers(Frame& frame, const KnownLibraries& libraries) {
  if (frame.role > Role::package && frame.role != Role::allocator) return;
  std::optional<bool> named = named_as_wrapper(frame, libraries);
  if (!named && !frame.library.empty()) named = libraries.named_as_wrapper(frame.library);
  if (!named) return;
  if (*named) frame.role = Role::allocator;
  if (*named || frame.role != Role::allocator) return;
  frame.role = Role::application;
  frame.library.clear();
}

// nvcc launches a kernel through stubs. The outermost has the kernel's own name and line, which launches nothing.
void mark_launch_stubs(std::span<Frame> frames) {
  std::string_view stub;
  for (Frame& frame : frames) {
    const bool is_stub = frame.function.find("__device_stub_") != std::string::npos;
    if (!is_stub && stub.empty()) continue;
    const std::string name = bare_name(frame.function);
    const bool is_kernel = !name.empty() && (stub.find(std::to_string(name.size()) + name) != std::string::npos ||
                                             bare_name(stub) == "__wrapper__device_stub_" + name);
    if (is_stub || is_kernel) frame.role = Role::cuda;
    if (!is_stub) return;
    stub = frame.function;
  }
}

FrameFinder::Module* module_of(const Frame& frame, const FrameFinder::Modules& modules) {
  const auto found = std::ranges::find_if(modules, [&](const FrameFinder::Module* module) {
    return module->file.path == frame.module && module->frames.contains(frame.offset);
  });
  return found != modules.end() ? *found : nullptr;
}

std::pair<Location, Surroundings> whereabouts(const Frame& frame, FrameFinder::Module* module) {
  if (module == nullptr) return {{frame.function, frame.file, frame.line}, {}};
  const std::vector<Location>& locations = module->locations[frame.offset];
  const auto found = std::ranges::find_if(locations.rbegin(), locations.rend(), [&](const Location& location) {
    return location.line == frame.line && location.function == frame.function;
  });
  return {found != locations.rend() ? *found : Location{frame.function, frame.file, frame.line},
          {frame.module, module->directory}};
}

}  // namespace

std::optional<bool> named_as_wrapper(const Frame& frame, const KnownLibraries& libraries) {
  const std::optional<bool> named = libraries.named_as_wrapper(qualified_name(frame.function));
  return named || frame.display_name.empty() ? named : libraries.named_as_wrapper(qualified_name(frame.display_name));
}

FrameFinder::Modules FrameFinder::modules_of(const record::Process& process) {
  for (const record::Cell& cell : process.cells) symbols_.add_cell(cell);
  Modules modules;
  modules.reserve(process.modules.size());
  for (const record::Module& module : process.modules) {
    const auto [entry, added] = modules_.try_emplace({module.path, module.build_id});
    modules.push_back(&entry->second);
    if (!added) continue;
    entry->second.file = module;
    entry->second.directory = process.identity.directory;
    entry->second.library =
        libraries_.of_module(module.path, [&](auto text) { return symbols_.mentions(module, text); });
  }
  return modules;
}

void FrameFinder::assign_role(Frame& frame, const Module& module) const {
  const bool owned = module.library != nullptr && module.is_programs();
  const Library* by_code = libraries_.of_code(frame.function, frame.file);
  // A library carries its own copy of the runtime, and UCX its hooks.
  const bool is_plumbing = by_code != nullptr && (by_code->role == Role::cuda || by_code->role == Role::interposer);
  if (!module.is_programs() && !is_plumbing) {
    assign(frame, *module.library);
  } else if (by_code != nullptr && !(owned && by_code->role == Role::library)) {
    assign(frame, *by_code);
  } else if (is_rust_library(frame.function, frame.file, frame.display_name)) {
    frame.role = Role::header;
  } else if (!owned && is_installed_package(frame.module)) {
    frame.role = Role::package;
  }
  apply_named_wrappers(frame, libraries_);
}

const std::vector<Frame>& FrameFinder::frames_at(Module& module, uint64_t address) {
  const auto [entry, added] = module.frames.try_emplace(address);
  std::vector<Frame>& frames = entry->second;
  if (!added) return frames;

  if (module.is_programs() && module.frames.size() == 1) {
    if (std::string trouble = symbols_.trouble(module.file); !trouble.empty()) troubles_.insert(std::move(trouble));
  }
  // Every stack ends in the C library, whose lines nobody needs and take longer to unpack than all else does.
  const bool is_systems = module.library != nullptr && module.library->role == Role::system;
  for (Location& location :
       is_systems ? std::vector{symbols_.function_at(module.file, address)} : symbols_.locate(module.file, address)) {
    Frame& frame = frames.emplace_back();
    frame.function = location.function;
    frame.display_name = location.display_name;
    frame.file = location.file;
    frame.line = location.line;
    frame.module = module.file.path;
    frame.offset = address;
    frame.inlined = true;
    assign_role(frame, module);
    if (frame.file.empty()) continue;
    if (frame.role <= Role::package) show_source(frame, symbols_.source_at(location, {frame.module, module.directory}));
    module.locations[address].push_back(std::move(location));
  }
  frames.back().inlined = false;
  return frames;
}

void FrameFinder::add_recovered(Module& module, const TailCalls& calls, std::vector<Frame>& frames) {
  for (const uint64_t address : calls) {
    for (const Frame& frame : frames_at(module, address)) frames.emplace_back(frame).recovered = true;
  }
}

// OpenMP calls a region through a pointer, so only the regions' own ends tell which it was.
void FrameFinder::add_region(const std::string& callee, std::span<const record::Frame> outer, const Modules& modules,
                             std::vector<Frame>& frames) {
  std::vector<std::pair<Module*, TailCalls>> ends;
  for (Module* module : modules) {
    if (!module->is_programs()) continue;
    for (TailCalls& end : symbols_.region_ends(module->file, callee)) ends.emplace_back(module, std::move(end));
  }
  // The thread that opened the region still has that line, and the region is the next to follow it.
  const auto opener = std::ranges::find_if(
      outer, [&](const record::Frame& raw) { return raw.module >= 0 && modules.at(raw.module)->is_programs(); });
  if (ends.size() > 1 && opener != outer.end()) {
    const Frame& opening = frames_at(*modules.at(opener->module), opener->address).front();
    const auto region_of = [&](const auto& end) -> const Frame& {
      return frames_at(*end.first, end.second.back()).back();
    };
    std::erase_if(ends, [&](const auto& end) {
      return region_of(end).file != opening.file || region_of(end).line < opening.line;
    });
    if (!ends.empty()) ends = {std::ranges::min(ends, {}, [&](const auto& end) { return region_of(end).line; })};
  }
  if (ends.size() == 1) add_recovered(*ends.front().first, ends.front().second, frames);
}

void FrameFinder::mark_nameless_runtime(std::span<Frame> frames, const Modules& modules) {
  const auto first = std::ranges::find_if(frames, [](const Frame& frame) { return frame.role != Role::interposer; });
  if (first == frames.end() || first->role > Role::package) return;
  Module* module = module_of(*first, modules);
  const auto code_of = [&](auto frame) -> const NamelessCode* {
    if (module == nullptr || frame == frames.end() || !frame->function.empty() || frame->module != first->module)
      return nullptr;
    const auto [known, added] = module->nameless.try_emplace(frame->offset);
    if (added) known->second = symbols_.nameless_code(module->file, frame->offset);
    return &known->second;
  };
  if (code_of(first) == nullptr || code_of(first)->calls_directly) return;
  auto entry = first;
  while (code_of(entry) != nullptr && code_of(entry)->runtime_call.empty()) ++entry;
  if (code_of(entry) == nullptr) return;
  entry->function = code_of(entry)->runtime_call;
  entry->guessed = true;
  for (Frame& frame : std::span(first, ++entry)) frame.role = Role::cuda;
  // A frame of the program's must be left.
  for (; code_of(entry) != nullptr && code_of(entry)->only_forwards && code_of(entry + 1) != nullptr; ++entry)
    entry->role = Role::header;
}

PythonCall FrameFinder::python_call(const record::PythonFrame& raw, const std::string& directory) {
  Frame frame;
  frame.function = raw.function;
  frame.line = raw.line;
  frame.file =
      raw.file.starts_with('<') ? raw.file : (std::filesystem::path(directory) / raw.file).lexically_normal().string();
  assign(frame, libraries_.of_python_file(frame.file));
  apply_named_wrappers(frame, libraries_);
  if (frame.role <= Role::package) show_source(frame, symbols_.source_at({frame.function, frame.file, frame.line}, {}));
  return {std::move(frame), raw.entry};
}

std::vector<Frame> FrameFinder::of(const record::Stack& stack, const Modules& modules, const std::string& directory) {
  std::vector<Frame> native;
  native.reserve(stack.frames.size());
  bool in_openmp = false;
  for (auto raw = stack.frames.begin(); raw != stack.frames.end(); ++raw) {
    if (raw->module < 0) {
      // Generated code, such as a libffi closure, has no line to show.
      native.emplace_back().offset = raw->address;
      native.back().role = Role::system;
      continue;
    }
    Module& module = *modules.at(raw->module);
    const std::string callee = native.empty() ? stack.call : native.back().function;
    const bool enters = !std::exchange(in_openmp, module.runs_regions());
    if (module.is_programs() && !callee.empty()) {
      const auto [known, added] = module.tail_calls.try_emplace({raw->address, callee});
      if (added) known->second = symbols_.tail_calls(module.file, raw->address, lasting_name(callee));
      add_recovered(module, known->second, native);
    } else if (in_openmp && enters && !callee.empty() && (native.empty() || native.back().role > Role::package)) {
      add_region(lasting_name(callee), {raw, stack.frames.end()}, modules, native);
    }
    const std::vector<Frame>& frames = frames_at(module, raw->address);
    native.insert(native.end(), frames.begin(), frames.end());
  }
  mark_nameless_runtime(native, modules);
  mark_launch_stubs(native);
  std::vector<PythonCall> python;
  python.reserve(stack.python.size());
  for (const record::PythonFrame& raw : stack.python) python.push_back(python_call(raw, directory));
  return merge_python(std::move(native), std::move(python));
}

FirstUse FrameFinder::first_use_of(const Trace& trace) {
  FirstUse use;
  for (const Frame& frame : trace.frames) {
    if (frame.role == Role::test) break;
    if (frame.module.empty() && !frame.source.empty())
      use.add(symbols_.first_use({frame.function, frame.file, frame.line}));
  }
  return use;
}

SiteFacts FrameFinder::facts_of(const Frame& site, const Modules& modules) {
  Module* module = module_of(site, modules);
  const auto [location, surroundings] = whereabouts(site, module);
  SiteFacts facts;
  facts.location = location;
  if (module != nullptr) facts.build = module->file.build_id;
  if (module != nullptr && site.file.empty()) facts.call_number = symbols_.call_number(module->file, site.offset);
  if (!site.file.empty()) facts.source = symbols_.source_at(location, surroundings);
  return facts;
}

std::string_view FrameFinder::unread_debug(const Frame& site, const Modules& modules) {
  const Module* module = module_of(site, modules);
  return module != nullptr ? symbols_.unread_debug(module->file, site.offset) : "";
}

SourceCall FrameFinder::call_of(const Trace& trace, size_t index, const Modules& modules) {
  const Frame& frame = trace.frames[index];
  if (frame.source.empty()) return {};
  const std::string& callee = index > 0 ? trace.frames[index - 1].function : trace.call;
  Module* module = module_of(frame, modules);
  const auto read = [&] {
    const auto [location, surroundings] = whereabouts(frame, module);
    return symbols_.source_call(location, surroundings, without_abi_suffix(lasting_name(callee)));
  };
  if (module == nullptr) return read();
  const auto [known, added] = module->calls.try_emplace({frame.offset, frame.line, callee});
  if (added) known->second = read();
  return known->second;
}

}  // namespace gpuleak::report
