// What the rules see of one process, and what they make of it, before equal faults are merged.
#pragma once
#include <map>
#include <string>
#include <vector>

#include "report/attribute/origins.h"
#include "report/evidence/fate.h"
#include "report/model/timeline.h"
#include "report/rules/trend.h"

namespace gpuleak::report {

// What one stack held of one resource over time, its threads added up.
struct StackUsage {
  const Origin* origin = nullptr;
  Resource resource = Resource::unknown;
  int32_t device = -1;
  bool kept = false;
  Usage at_peak;
  Usage at_end;
  Curve curve;
  std::vector<const record::Site*> sites{};
  bool has_pieces = false;
};

struct ProcessView {
  ProcessView(const record::Process& process, const Fate& fate, ProcessIndex index, Origins& finder);

  [[nodiscard]] const Origin* origin(std::optional<record::StackIndex> stack) const {
    return stack ? origins.at(*stack) : nullptr;
  }
  [[nodiscard]] const record::Test* test(std::optional<record::TestIndex> test) const {
    return test ? &record.tests.at(*test) : nullptr;
  }
  [[nodiscard]] const record::Device* device(int32_t ordinal) const;
  [[nodiscard]] std::string gpu_uuid(int32_t ordinal) const;

  const record::Process& record;
  Origins& finder;  // for what few rules need to know of the code
  Fate fate;
  ProcessIndex index;
  std::vector<const Origin*> origins;  // by StackIndex
  std::vector<StackUsage> usage;
  std::multimap<const Place*, const record::ChainShare*> chains;
};

struct Observation {
  Kind kind = Kind::leak;
  Severity severity = Severity::note;
  Resource resource = Resource::unknown;
  std::string_view owner = kApplication;
  const Origin* at = nullptr;  // gives the site
  bool one_per_owner = false;  // merges with others wherever they are
  bool kept = false;
  Usage usage;
  bool may_be_larger = false;
  ProcessIndex process = 0;

  const Origin* acquired = nullptr;
  const Origin* released = nullptr;
  const Origin* imported = nullptr;
  const Origin* offending = nullptr;

  const record::Incident* incident = nullptr;  // of a violation, while the rules run
  Phase phase = Phase::unknown;
  uint32_t thread = 0;
  std::string result;
  std::string gpu;
  std::string name;
  const record::Test* test = nullptr;
  Reach reach = Reach::unknown;  // of a leak
  std::string held_by;
  std::optional<record::Chain> chain;  // of Python's objects
  bool is_left_behind = false;         // by a test or a block that was checked
  bool is_unexplained = false;         // its holder was looked for in vain
  std::string reach_doubt;
  Excuse excuse = Excuse::none;  // a later rule makes it a note
  std::vector<std::string> notes;
  std::string help;  // where the kind's usual advice does not fit
  std::optional<Growth> growth;
  std::string grows_with;
  std::optional<Climb> climb;  // behind that growth, while the rules run
  std::optional<MemoryPressure> pressure;
  std::optional<Importers> importers;
};
using Observations = std::vector<Observation>;

// At this origin, which is also its owner, and with its kind's severity; the caller changes what differs.
Observation observe(Kind kind, Resource resource, const Origin& at, const ProcessView& view);

// What a pool hands out, or a framework takes from the driver's pool for each of its arrays.
bool is_piece(const Origin& acquired, Resource resource);
// Whose tensor or array it is. Null for any other piece or resource.
const Library* framework_of(const Origin& acquired, Resource resource);
// A tensor lies in PyTorch's pool, but whoever keeps it is the script.
std::string_view owner_of(const Origin& acquired, Resource resource);

// Adds up those of the same place and resource, and keeps the largest.
struct HeldAt {
  const Origin* origin;
  Resource resource;
  Usage usage;
  std::string held_by{};
};
std::vector<Holder> largest_holders(const std::vector<HeldAt>& held);

}  // namespace gpuleak::report
