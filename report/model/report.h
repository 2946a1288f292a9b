// The merged, symbolised result of a run. Every output format is made from this alone: no binary or source is needed.
#pragma once
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/format/kinds.h"
#include "report/format/process_record.h"
#include "report/format/role.h"
#include "report/model/shared_list.h"

namespace gpuleak::report {

using record::PoolUsage;
using record::ResourceTotal;
using record::Usage;
using ProcessIndex = uint32_t;  // into Report::processes

constexpr std::string_view kCudaRuntime = "CUDA runtime";
constexpr std::string_view kTensorCall = "the tensor allocator";  // in place of a call's name

enum class Phase : uint8_t {
  unknown,
  before_main,
  static_destructor,
  thread_local_destructor,
  exit_handler,
  host_callback,
  forked_child,
};

// Why evidence is missing. Any of these makes the exit status 2.
enum class Cause : uint8_t {
  no_report,
  unreadable,
  incomplete_record,
  not_loaded,
  missing_rank,
  no_cuda,
  not_comparable
};

// How a finding compares with the baseline.
enum class Change : uint8_t { added, larger, worse, same, smaller };

// Why a finding is only a note.
enum class Excuse : uint8_t { none, singleton, referenced, death_test, pool_in_use, fixture, cache };

// Where a calling line stands in its function, by which it is known again after an edit.
struct Standing {
  std::string scope;     // as in Statement
  uint32_t repeats = 0;  // likewise
  uint32_t index = 0;    // among the function's lines that name the same callee
  uint32_t of = 0;       // 0 if this line does not name it

  bool operator==(const Standing&) const = default;
};

struct Frame {
  std::string function;  // demangled and shortened; empty if unknown
  std::string file;      // as the compiler saw it, made absolute; empty without debug information
  uint32_t line = 0;
  std::string source;  // the text of that line, for the application's frames
  std::string module;  // the path of the executable or library; empty for a Python frame
  uint64_t offset = 0;
  bool inlined = false;
  Role role = Role::application;
  std::string library;                 // with Role::library, or a known allocator
  bool guessed = false;                // that it is a wrapper; in a stripped runtime, its name
  bool recovered = false;              // it ended in a tail call, and so was not on the stack
  std::optional<Standing> standing{};  // with `source`
  std::string place{};                 // see hash_of; only where another guess about wrappers would put the site
  // Where `function` is hard to read. Ids, baselines and users' rules rest on that spelling, so it cannot change.
  std::string display_name{};

  [[nodiscard]] const std::string& shown_name() const { return display_name.empty() ? function : display_name; }
  bool operator==(const Frame&) const = default;
};
using SharedFrames = SharedList<Frame>;

// One call and how the program got there.
struct Trace {
  std::string call;            // by the name that the caller used: cudaMalloc, not cuMemAlloc_v2
  SharedFrames frames;         // innermost first, with inlined and Python frames in place
  std::optional<size_t> site;  // the user's own line, in `frames`
  std::string owner{kApplication};
  std::string entry;  // the public call that entered the library, if a library is the owner
  bool truncated = false;
  std::string driver_call{};  // in a stripped file, where `call` is known only from the code

  bool operator==(const Trace&) const = default;
  [[nodiscard]] const Frame* site_frame() const { return site ? &frames.at(*site) : nullptr; }
  // The wrapper that the site called, if any.
  [[nodiscard]] const Frame* wrapper() const {
    for (size_t i = site.value_or(frames.size()); i-- > 0;) {
      if (frames[i].role == Role::allocator && !frames[i].function.empty()) return &frames[i];
      if (!is_passed_over(frames[i].role)) break;
    }
    return nullptr;
  }
};
using TraceRef = std::shared_ptr<const Trace>;

// The history of a resource. Any may be null.
struct Stacks {
  TraceRef acquired;
  TraceRef released;  // the earlier release, or the destruction of the context
  TraceRef imported;  // the other process's open
  TraceRef offending;
};

struct Share {
  ProcessIndex process = 0;
  Usage usage;
};

struct TestShare {
  std::string name;
  std::string parameter;
  Usage usage;
};

// One of several ways in which the program reached a finding's line.
struct Path {
  Severity severity = Severity::note;
  Usage usage;
  std::vector<Share> shares;
  Stacks stacks;
  std::vector<TestShare> tests{};
};

// Of the process in which it was fastest.
struct Growth {
  double bytes_per_second = 0;
  double count_per_second = 0;
  double seconds = 0;  // how long it rose
  Usage peak;
  std::optional<double> seconds_until_full{};  // only while the process runs
  uint64_t steps = 0;                          // in which it rose; 0 where only the clock was known
  bool steps_marked = false;                   // by the program
};

struct Holder {
  std::string owner;
  std::optional<Frame> site;
  Resource resource = Resource::unknown;
  Usage usage;
  std::string held_by{};  // as Finding's
};

// The state of one process when an allocation failed.
struct MemoryPressure {
  uint64_t request = 0;
  uint64_t gpu_free = 0;  // both 0 if the driver did not say
  uint64_t gpu_total = 0;
  PoolUsage driver_pool;
  PoolUsage tensor_pool;
  std::vector<Holder> holders;  // largest first
  std::vector<ResourceTotal> totals;
};

struct Importers {
  std::vector<ProcessIndex> processes;
  uint64_t peak_bytes = 0;  // the most that was freed by its owner and still held by a peer, on one host
};

// The parts of an id, by which a finding is known again where the project's top is not the same.
struct IdBasis {
  std::string place;        // a hash of all that names its line, except the folder
  std::string folder;       // of the source file: see report/symbolise/project_folder.h
  std::string build;        // the module's build id, where the text of the line is not known
  std::string heading{};    // a hash of its function's, with the parameters
  bool overloaded = false;  // the id holds the heading too
};

struct Finding {
  std::string id;
  std::optional<IdBasis> id_basis;  // 0.1.0 wrote none
  Kind kind = Kind::leak;
  Severity severity = Severity::note;
  Resource resource = Resource::unknown;
  std::string owner{kApplication};
  std::optional<Frame> site;

  Usage usage;                 // summed over the processes
  bool may_be_larger = false;  // its library holds memory that could not be assigned to one handle
  std::vector<int32_t> ranks;
  std::vector<Share> shares;     // by process, in their order
  Stacks stacks;                 // of the worst path
  std::vector<Path> paths;       // worst first; empty when there is only one
  std::vector<TestShare> tests;  // by name

  std::optional<Reach> reach;  // of a leak
  std::string held_by;
  std::string contents;     // of a Python holder: its arrays' types and shapes
  std::string reach_doubt;  // why it is unknown
  Excuse excuse = Excuse::none;

  Phase phase = Phase::unknown;
  uint32_t thread = 0;             // of the first occurrence; 0 if unknown
  std::string result;              // what the offending call returned, by name
  std::vector<std::string> gpus;   // UUIDs
  std::vector<std::string> names;  // from gpuleak_name
  std::vector<std::string> notes;
  std::string help;
  std::optional<Growth> growth;
  std::string grows_with;  // the same for lines that grow together, or have one holder
  std::optional<MemoryPressure> pressure;
  std::optional<Importers> importers;
  std::string suppressed_by;
  std::optional<Change> change;  // only with a baseline
  std::string change_detail;
};

// values[i] is the value at start + i * interval, in milliseconds since 1970. The interval is a power of two.
struct Timeline {
  uint64_t start = 0;
  uint64_t interval = 0;
  std::vector<uint64_t> values;

  [[nodiscard]] bool empty() const { return values.empty(); }
};

// How a program ended, as far as that is known.
struct Ending {
  std::optional<int32_t> exit_status;
  std::optional<int32_t> signal;

  [[nodiscard]] bool failed() const { return signal || exit_status.value_or(0) != 0; }
};

struct CallUnderWay {
  uint32_t thread = 0;
  std::string call;
  std::optional<Frame> site;
};

// `failed` is an exit with another status than 0.
enum class End : uint8_t { succeeded, failed, replaced, killed, running };

struct Process {
  std::string host;
  uint32_t pid = 0;
  std::optional<int32_t> rank;
  std::vector<std::string> command;
  std::string directory;
  ProcessState state = ProcessState::exited;
  Ending ending;
  bool replaced = false;  // it called exec; its state is `terminated`
  bool first_to_fail = false;
  bool death_test = false;  // it was started in order to die
  uint64_t start = 0;       // milliseconds since 1970
  double seconds = 0;
  std::vector<std::string> gpus;  // UUIDs
  std::vector<CallUnderWay> under_way;
  Timeline gpu_bytes;
  Timeline pinned_bytes;
  Timeline resident_bytes;  // on the host

  [[nodiscard]] End end() const {
    if (state == ProcessState::running) return End::running;
    if (death_test) return End::succeeded;
    if (replaced) return End::replaced;
    if (state == ProcessState::terminated) return End::killed;
    return ending.failed() ? End::failed : End::succeeded;
  }
};

// A command that `gpuleak run` started, whether or not it used CUDA itself.
struct Run {
  std::vector<std::string> command;
  std::optional<int32_t> rank;
  Ending ending;
  std::vector<std::string> outlived_by{};  // "sleep (pid 412)": what it left running, and is not among the processes
};

// The most that any one process held of a resource.
struct Peak {
  Resource resource = Resource::unknown;
  Usage usage;
  ProcessIndex process = 0;
  std::vector<Holder> holders;  // largest first
};

// One process's part of a SiteUsage. It has one timeline at most: its bytes or, without any, its count.
struct RankShare {
  int32_t rank = 0;
  Usage at_peak;
  Usage at_end;
  Timeline bytes;
  Timeline count;
};

// What one stack held, summed over the processes: the stuff of charts and flame graphs.
struct SiteUsage {
  Resource resource = Resource::unknown;
  TraceRef trace;
  Usage at_peak;  // at each process's peak of this resource
  Usage at_end;
  Timeline bytes;
  Timeline count;
  std::vector<RankShare> by_rank{};  // see rank_shares.h
  uint64_t summed_stacks = 0;        // how many it stands for, if several; its trace then ends at their site
};

struct Gpu {
  std::string uuid;
  std::string name;
  uint64_t total_bytes = 0;
  uint32_t processes = 0;      // of this report, that used it
  Timeline driver_bytes;       // the driver's figure for the whole GPU, other programs included
  Timeline tracked_bytes;      // with what the driver's own pools keep idle
  uint64_t idle_in_pools = 0;  // the most of that
  uint64_t driver_peak = 0;
  uint64_t tracked_at_driver_peak = 0;
  double unexplained_bytes_per_second = 0;  // 0 unless the difference kept rising

  [[nodiscard]] uint64_t unexplained() const {
    return driver_peak > tracked_at_driver_peak ? driver_peak - tracked_at_driver_peak : 0;
  }
};

// One that says how much it has reserved, summed over the processes and GPUs.
struct Pool {
  PoolKind kind = PoolKind::pytorch;
  PoolUsage peak;
  Timeline reserved;
  Timeline used;
};

// One that could not be seen into.
struct UncheckedPool {
  std::string library;
  uint64_t bytes = 0;  // the most that each process had in it, summed
  std::string help;
};

struct Problem {
  Cause cause = Cause::unreadable;
  std::string message;
};

struct SuppressionUse {
  std::string rule;    // KIND:PATTERN
  std::string origin;  // FILE:LINE
  uint64_t findings = 0;
  Usage usage;
};

struct Report {
  std::vector<Problem> problems;
  std::vector<std::string> remarks;  // limits of the evidence that do not fail the run
  std::vector<Run> runs;
  std::vector<Process> processes;
  std::vector<Finding> findings;       // worst first
  std::vector<Finding> growing_lines;  // of those that stand for several; see growth_groups.h
  std::vector<Finding> suppressed;
  std::vector<Finding> kept;       // held on purpose
  std::string baseline;            // its file's name; empty if none was used
  std::vector<Finding> baselined;  // known from the baseline, and no larger
  std::vector<Finding> fixed;      // in the baseline and gone now; they have no shares, as their processes are not here
  std::vector<SuppressionUse> suppressions;
  std::vector<Peak> peaks;
  std::vector<SiteUsage> sites;  // the largest
  std::vector<Gpu> gpus;
  std::vector<Pool> pools;
  std::vector<UncheckedPool> unchecked;
  std::vector<std::string> tests;  // those that called CUDA, by name

  [[nodiscard]] bool complete() const { return problems.empty(); }
};

inline Usage& add(Usage& total, const Usage& more) {
  total.count += more.count;
  total.bytes += more.bytes;
  return total;
}

constexpr bool larger(const Usage& a, const Usage& b) {
  return a.bytes != b.bytes ? a.bytes > b.bytes : a.count > b.count;
}

}  // namespace gpuleak::report

template <>
struct std::hash<gpuleak::report::Frame> {
  size_t operator()(const gpuleak::report::Frame& frame) const {
    return (std::hash<std::string>()(frame.function) * 31 + frame.line) * 31 + frame.offset;
  }
};

namespace gpuleak {

template <>
struct Names<report::Phase> {
  static constexpr auto all =
      std::to_array<std::string_view>({"unknown", "before-main", "static-destructor", "thread-local-destructor",
                                       "exit-handler", "host-callback", "forked-child"});
};

template <>
struct Names<report::Excuse> {
  static constexpr auto all = std::to_array<std::string_view>(
      {"none", "singleton", "referenced", "death-test", "pool-in-use", "fixture", "cache"});
};

template <>
struct Names<report::Change> {
  static constexpr auto all = std::to_array<std::string_view>({"new", "larger", "worse", "same", "smaller"});
};

template <>
struct Names<report::Cause> {
  static constexpr auto all = std::to_array<std::string_view>(
      {"no-report", "unreadable", "incomplete-record", "not-loaded", "missing-rank", "no-cuda", "not-comparable"});
};

}  // namespace gpuleak
