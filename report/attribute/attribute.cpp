#include "report/attribute/attribute.h"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <span>

#include "report/format/text_tools.h"
#include "report/symbolise/names.h"

namespace gpuleak::report {
namespace {

// c10::reportMemoryUsageToProfiler and its kin, whose names would mean nothing to a user.
constexpr std::string_view kTensorHooks = "_ZN3c1027report";

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

bool has_api_prefix(std::string_view name, std::string_view prefix) {
  return name.size() > prefix.size() && name.starts_with(prefix) &&
         std::isupper(static_cast<unsigned char>(name[prefix.size()])) != 0;
}

bool runs_exit_handlers(const Frame& frame) {
  return frame.role == Role::system &&
         is_one_of(frame.function, {"exit", "quick_exit", "__run_exit_handlers", "__cxa_finalize", "_dl_fini"});
}

bool runs_tests(const Frame& frame) {
  return frame.role == Role::test && is_one_of(bare_name(frame.function), {"Run", "run"});
}

bool runs_thread_destructors(const Frame& frame) {
  return frame.role == Role::system &&
         (frame.function.ends_with("__call_tls_dtors") || frame.function.ends_with("__nptl_deallocate_tsd"));
}

// Another preload's wrapper bears the name of the call that it passes on. What it calls on the way is its own too.
void mark_interposers(std::string_view hooked, std::span<Frame> frames) {
  std::string_view wrapped = without_abi_suffix(hooked);
  for (size_t i = 0; i < frames.size(); ++i) {
    Frame& frame = frames[i];
    if (frame.module.empty() || !has_c_linkage(frame.function)) continue;
    const std::string_view name = without_abi_suffix(frame.function);
    if (frame.role == Role::cuda && has_api_prefix(name, "cuda")) {
      wrapped = name;
    } else if (name == wrapped && frame.role == Role::application) {
      for (size_t inner = i + 1;
           inner-- > 0 && frames[inner].module == frame.module && frames[inner].role != Role::cuda;) {
        frames[inner].role = Role::interposer;
      }
    }
  }
}

// Without debug information, only their names give away the C++ overloads in cuda_runtime.h.
void mark_runtime_overloads(std::span<Frame> frames) {
  for (size_t i = 1; i < frames.size(); ++i) {
    Frame& frame = frames[i];
    if (frame.role != Role::application || !frame.file.empty() || !is_passed_over(frames[i - 1].role)) continue;
    if (!has_api_prefix(frame.function, "cuda")) continue;
    const std::string name = bare_name(frame.function);
    if (name == bare_name(frames[i - 1].function) ||
        is_one_of(name, {"cudaMallocHost", "cudaEventCreate", "cudaMallocAsync"})) {
      frame.role = Role::header;
    }
  }
}

std::string_view folder_of(std::string_view file) { return file.substr(0, file.rfind('/') + 1); }

// A statically linked library is known by its public names alone. What those call is the library's as well, unless
// it has lines where the library has none, or lies in another source tree: that is a callback of the user's.
void mark_static_library_insides(std::span<Frame> frames) {
  const Frame* entry = nullptr;
  const Frame* caller = nullptr;
  for (size_t i = frames.size(); i-- > 0;) {
    Frame& frame = frames[i];
    if (frame.role == Role::library) entry = &frame;
    if (frame.role != Role::application) continue;
    bool inside = entry != nullptr && !frame.module.empty() && entry->module == frame.module &&
                  entry->file.empty() == frame.file.empty();
    if (inside && !frame.file.empty()) {
      const std::string_view tree = folder_of(entry->file);
      const bool apart = caller == nullptr || !caller->file.starts_with(tree);
      inside = frame.file == entry->file || (apart && frame.file.starts_with(tree));
    }
    if (inside) {
      frame.role = Role::library;
      frame.library = entry->library;
    } else {
      entry = nullptr;
      caller = &frame;
    }
  }
}

// A call like nppiMalloc is only another name for the runtime's, so all inside it is passed over. Gives that call.
// What another library does inside it, such as filling a cache or a pool, stays that library's.
std::string mark_calls_for_caller(std::span<Frame> frames, const KnownLibraries& libraries) {
  const auto user = std::ranges::find_if(frames, [](const Frame& frame) { return frame.role < Role::library; });
  const auto call = std::find_if(frames.begin(), user, [&](const Frame& frame) {
    const Library* library = frame.role == Role::library ? libraries.named(frame.library) : nullptr;
    return library != nullptr && library->acts_for_caller(frame.function);
  });
  const auto is_foreign = [&](const Frame& frame) {
    return frame.role == Role::library && frame.library != call->library;
  };
  if (call == user || std::any_of(frames.begin(), call, is_foreign)) return {};
  std::string name(public_name(call->function));
  auto end = call + 1;
  // One such call may pass the work to another.
  for (; end != user && end->library == call->library; ++end) {
    if (!libraries.named(end->library)->acts_for_caller(end->function)) break;
    name = public_name(end->function);
  }
  for (Frame& frame : std::span(frames.begin(), end)) {
    if (frame.role != Role::library) continue;
    frame.role = Role::cuda;
    frame.library.clear();
  }
  return name;
}

std::string name_called(std::string_view hooked, std::span<const Frame> frames) {
  std::string call(hooked.starts_with(kTensorHooks) ? kTensorCall : hooked);
  for (const Frame& frame : frames) {
    if (!is_passed_over(frame.role) || frame.role == Role::allocator) break;
    if (frame.role == Role::system || !has_api_prefix(frame.function, "cuda")) continue;
    call = bare_name(frame.function);
  }
  return std::string(without_abi_suffix(call));
}

// OpenMP's runtimes call only the driver, so a runtime call that seems to be theirs has ended a region of the
// program's.
void mark_region_runners(std::string_view call, std::span<Frame> frames, const KnownLibraries& libraries) {
  if (!has_api_prefix(call, "cuda")) return;
  for (Frame& frame : frames) {
    if (is_passed_over(frame.role)) continue;
    const Library* library = frame.role == Role::library ? libraries.named(frame.library) : nullptr;
    if (library == nullptr || !library->regions) return;
    frame.role = Role::system;
    frame.library.clear();
  }
}

std::optional<size_t> find_role(std::span<const Frame> frames, Role role) {
  const auto found = std::ranges::find(frames, role, &Frame::role);
  return found == frames.end() ? std::nullopt : std::optional<size_t>(found - frames.begin());
}

std::string entry_name(std::span<const Frame> inside) {
  for (size_t i = inside.size(); i-- > 0;) {
    if (inside[i].role != Role::library) continue;
    const std::string_view name = public_name(inside[i].function);
    return std::string(name.substr(0, name.find("operator") == std::string_view::npos ? name.find('(') : name.size()));
  }
  return {};
}

bool is_interpreter_loop(const Frame& frame) { return frame.function == "_PyEval_EvalFrameDefault"; }

}  // namespace

Trace attribute(std::string_view hooked, std::vector<Frame> frames, const KnownLibraries& libraries) {
  mark_interposers(hooked, frames);
  mark_runtime_overloads(frames);
  mark_static_library_insides(frames);
  const std::string for_caller = mark_calls_for_caller(frames, libraries);

  // Whoever called exit() did not make the calls of the handlers that it runs, nor did main those of a test.
  const auto handlers = std::ranges::find_if(
      frames, [](const Frame& f) { return runs_exit_handlers(f) || runs_thread_destructors(f) || runs_tests(f); });
  const std::span<Frame> callers(frames.begin(), handlers);

  Trace trace;
  trace.call = !for_caller.empty() ? for_caller : name_called(hooked, callers);
  if (std::ranges::any_of(callers, &Frame::guessed)) trace.driver_call = without_abi_suffix(hooked);
  mark_region_runners(trace.call, callers, libraries);
  trace.site = find_role(callers, Role::application);
  if (!trace.site) trace.site = find_role(callers, Role::package);
  const auto maker = std::ranges::find_if_not(callers, is_passed_over, &Frame::role);
  if (maker != callers.end() && maker->role == Role::library) {
    trace.owner = maker->library;
    trace.entry = entry_name(callers.first(trace.site.value_or(callers.size())));
  }
  trace.frames = std::move(frames);
  return trace;
}

std::string_view public_name(std::string_view function) {
  if (function.starts_with("PMPI_") || function.starts_with("pnccl")) function.remove_prefix(1);
  return without_abi_suffix(function);
}

Phase phase_of(const Trace& trace) {
  bool in_destructor = false;
  bool in_initialiser = false;
  bool left_cuda = false;
  for (const Frame& frame : trace.frames) {
    const std::string& name = frame.function;
    if (runs_thread_destructors(frame)) return Phase::thread_local_destructor;
    // A destructor that ends in its CUDA call leaves no frame, so a bare stack could be either.
    if (runs_exit_handlers(frame)) return in_destructor ? Phase::static_destructor : Phase::exit_handler;
    if (left_cuda && frame.role == Role::cuda && file_name(frame.module).starts_with("libcuda.so")) {
      return Phase::host_callback;
    }
    if (name == "main" || name.starts_with("dlopen")) return Phase::unknown;
    left_cuda |= !is_passed_over(frame.role);
    in_destructor |= name.find('~') != std::string::npos || name.starts_with("__tcf_");
    in_initialiser |= name.starts_with("_GLOBAL__sub_I") ||
                      name.starts_with("__static_initialization_and_destruction") ||
                      is_one_of(name, {"_dl_init", "call_init", "__libc_csu_init"});
  }
  return in_initialiser && !trace.truncated ? Phase::before_main : Phase::unknown;
}

bool may_be_runtimes_own(const Trace& trace) {
  if (trace.call.starts_with("cudaLibrary")) return false;
  const auto caller = std::ranges::find_if(trace.frames, [](const Frame& f) { return f.role != Role::interposer; });
  if (caller == trace.frames.end()) return true;
  // The runtime's exit handler may end in a jump to the driver, which leaves the C library as the caller.
  if (caller->role == Role::system && !trace.site && trace.owner == kApplication) return true;
  return caller->role == Role::cuda || (caller->function.empty() && caller->role != Role::system);
}

bool ends_in_tail_call(const Trace& trace, const KnownLibraries& libraries) {
  const auto is_pythons = [&](const Frame& frame) {
    const Library* library = libraries.of_module(frame.module, [](std::string_view) { return false; });
    return frame.module.empty() || (library != nullptr && library->name == kPythonSection);
  };
  if (trace.site || trace.truncated || trace.owner != kApplication || std::ranges::any_of(trace.frames, is_pythons))
    return false;
  // The first code that is not CUDA's either made the call itself, or only calls back what it is given.
  const auto caller = std::ranges::find_if(trace.frames, [](const Frame& frame) {
    return frame.role != Role::cuda && frame.role != Role::interposer && !has_api_prefix(frame.function, "cuda");
  });
  return caller == trace.frames.end() || caller->role == Role::system || caller->role == Role::test ||
         caller->function.find("invoke") != std::string::npos;
}

std::vector<Frame> merge_python(std::vector<Frame> native, std::vector<PythonCall> python) {
  if (python.empty()) return native;
  const auto loop = std::ranges::find_if(native, is_interpreter_loop);
  const std::string interpreter = loop != native.end() ? loop->module : "";
  auto loops_left = std::ranges::count_if(native, is_interpreter_loop);

  std::vector<Frame> merged;
  auto next = python.begin();
  for (Frame& frame : native) {
    if (is_interpreter_loop(frame)) {
      // A loop can go unrecognised, in a cold part of its function, so the outermost takes all that is left.
      const bool outermost = --loops_left == 0;
      for (bool done = false; !done && next != python.end(); ++next) {
        merged.push_back(std::move(next->frame));
        done = next->entry && !outermost;
      }
    } else if (frame.role != Role::system || frame.module != interpreter) {
      merged.push_back(std::move(frame));
    }
  }
  for (; next != python.end(); ++next) merged.push_back(std::move(next->frame));
  return merged;
}

}  // namespace gpuleak::report
