// A recorded stack as frames with names, lines and roles. Each address is looked up once.
#pragma once
#include <map>
#include <set>
#include <unordered_map>

#include "report/attribute/attribute.h"
#include "report/attribute/place.h"
#include "report/symbolise/symbols.h"

namespace gpuleak::report {

// The user's word on its function, by either spelling.
std::optional<bool> named_as_wrapper(const Frame& frame, const KnownLibraries& libraries);

class FrameFinder {
 public:
  struct Module {
    record::Module file;
    const Library* library = nullptr;
    std::string directory;  // of the first process that loaded it
    std::unordered_map<uint64_t, std::vector<Frame>> frames;
    std::unordered_map<uint64_t, std::vector<Location>> locations;            // of the frames that have lines
    std::map<std::pair<uint64_t, std::string>, TailCalls> tail_calls;         // by address and callee
    std::map<std::tuple<uint64_t, uint32_t, std::string>, SourceCall> calls;  // by address, line and callee
    std::unordered_map<uint64_t, NamelessCode> nameless;

    [[nodiscard]] bool is_programs() const { return library == nullptr || library->role == Role::application; }
    [[nodiscard]] bool runs_regions() const { return library != nullptr && library->regions; }
  };
  using Modules = std::vector<Module*>;  // one process's

  FrameFinder(Symbols& symbols, const KnownLibraries& libraries) : symbols_(symbols), libraries_(libraries) {}

  Modules modules_of(const record::Process& process);
  // With the frames that tail calls left out, and Python's.
  std::vector<Frame> of(const record::Stack& stack, const Modules& modules, const std::string& directory);

  // Of all the user's Python frames.
  FirstUse first_use_of(const Trace& trace);
  SiteFacts facts_of(const Frame& site, const Modules& modules);
  std::string_view unread_debug(const Frame& site, const Modules& modules);
  // What the source says of the call that a frame makes.
  SourceCall call_of(const Trace& trace, size_t index, const Modules& modules);

  // Modules that could not be read, other than the system's.
  [[nodiscard]] const std::set<std::string>& troubles() const { return troubles_; }

 private:
  const std::vector<Frame>& frames_at(Module& module, uint64_t address);
  void assign_role(Frame& frame, const Module& module) const;
  void add_recovered(Module& module, const TailCalls& calls, std::vector<Frame>& frames);
  void add_region(const std::string& callee, std::span<const record::Frame> outer, const Modules& modules,
                  std::vector<Frame>& frames);
  void mark_nameless_runtime(std::span<Frame> frames, const Modules& modules);
  PythonCall python_call(const record::PythonFrame& raw, const std::string& directory);

  Symbols& symbols_;
  const KnownLibraries& libraries_;
  std::map<std::pair<std::string, std::string>, Module> modules_;
  std::set<std::string> troubles_;
};

}  // namespace gpuleak::report
