// Turns the stacks of many processes into shared traces. Each stack is judged once.
#pragma once
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "report/attribute/frames.h"

namespace gpuleak::report {

// A hash that is the same for the copies of a line that inlining and unrolling make.
using LineKey = size_t;

struct Origin {
  TraceRef trace;
  std::string hooked;
  const Place* place = nullptr;
  const Library* library = nullptr;  // the owner, unless that is the application
  Phase phase = Phase::unknown;
  bool runtimes_own = false;        // see may_be_runtimes_own
  bool lost_its_frame = false;      // see ends_in_tail_call
  std::string_view unread_debug{};  // at the site; see Symbols

  const Library* pool = nullptr;    // whose pool made this call for itself
  const Library* keeper = nullptr;  // the allocator whose shutdown releases what this acquires
  bool starts_keeper = false;

  LineKey call_path = 0;        // of all its lines
  bool may_be_wrapper = false;  // the site's function; then the next two are set
  LineKey line = 0;
  LineKey calling_line = 0;
};

class Origins {
 public:
  Origins(Symbols& symbols, const KnownLibraries& libraries) : frames_(symbols, libraries), libraries_(libraries) {}

  // One for each of the process's stacks. They live as long as this object.
  std::vector<const Origin*> resolve(const record::Process& process);

  [[nodiscard]] const std::set<std::string>& troubles() const { return frames_.troubles(); }
  FirstUse first_use_of(const Origin& origin) { return frames_.first_use_of(*origin.trace); }
  [[nodiscard]] bool is_users(const std::string& python_file) const {
    return libraries_.of_python_file(python_file).role == Role::application;
  }

 private:
  using Modules = FrameFinder::Modules;

  Origin make_origin(const record::Stack& stack, const Modules& modules, const std::string& directory);
  Place place_of_site(const Trace& trace, const Modules& modules);
  // A rule with an id must outlast another guess, as when a function gains a caller.
  void mark_other_sites(Trace& trace, bool may_be_wrapper, const Modules& modules);
  // Passes over the wrappers that their names give away, and fills in what depends on the site.
  void settle_site(Origin& origin, Trace trace, const Modules& modules);
  // The same stack, with its site's function taken for a wrapper.
  const Origin* seen_through(const Origin& origin, const Modules& modules);

  FrameFinder frames_;
  const KnownLibraries& libraries_;
  std::unordered_map<std::string, Origin> origins_;
  std::unordered_map<const Origin*, Origin> seen_through_;
  std::set<Place> places_;
  SharedFrames::Pool frame_pool_;
};

}  // namespace gpuleak::report
