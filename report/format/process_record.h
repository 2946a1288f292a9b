// What one process recorded, before any symbol is looked up. It is made from a ledger and stored as JSON.
// Times are nanoseconds on the host's monotonic clock, so they compare between processes with the same boot_id.
#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "report/format/chain_kinds.h"
#include "report/format/kinds.h"
#include "report/format/pool_kinds.h"
#include "report/format/reach.h"
#include "report/format/work.h"

namespace gpuleak {

enum class ProcessState : uint8_t { running, exited, terminated };

template <>
struct Names<ProcessState> {
  static constexpr auto all = std::to_array<std::string_view>({"running", "exited", "terminated"});
};

// Ledgers store its number. A test that was skipped did not pass.
enum class TestOutcome : uint8_t { unfinished, passed, failed };

template <>
struct Names<TestOutcome> {
  static constexpr auto all = std::to_array<std::string_view>({"unfinished", "passed", "failed"});
};

}  // namespace gpuleak

namespace gpuleak::record {

using StackIndex = uint32_t;  // into Process::stacks
using TestIndex = uint32_t;   // into Process::tests

struct Usage {
  uint64_t count = 0;
  uint64_t bytes = 0;
  bool operator==(const Usage&) const = default;
};

struct Module {
  std::string path;
  std::string build_id;  // hex; empty if the file has none
};

struct Frame {
  int32_t module = -1;   // into Process::modules; -1 for code outside any file, where `address` is absolute
  uint64_t address = 0;  // a return address, less the module's load bias
};

struct PythonFrame {
  std::string file;
  std::string function;
  uint32_t line = 0;
  // The outermost Python frame of one native call of the interpreter loop. Before 3.11 every frame is one.
  bool entry = false;
};

// Innermost frame first. The recorder's own frames are left out.
struct Stack {
  std::string call;  // the hooked function as exported: cuMemAlloc_v2, cublasCreate_v2, munmap, or a late cudaFree
  std::vector<Frame> frames;
  std::vector<PythonFrame> python;
  bool truncated = false;
  bool shortened = false;  // for the limit on distinct stacks, so it stands for all that begin alike
};

// A test, or a named scope of gpuleak.h, during which CUDA was called.
struct Test {
  std::string name;
  std::string parameter;  // its value or type, where the name has only a number
  TestOutcome outcome = TestOutcome::unfinished;
};

// The Python objects that keep some tensors or arrays.
struct Chain {
  ChainKind kind = ChainKind::unknown;
  std::string key;       // names the holder, whatever its size: "CACHE in test_suite.py"
  std::string text;      // "CACHE (a list of 4) in test_suite.py"
  std::string file;      // that has its first name; empty if none does
  std::string contents;  // "4 of float32[8192, 10]"
};

// One holder's part of what a stack held, when it was last looked for.
struct ChainShare {
  StackIndex stack = 0;
  Resource resource = Resource::unknown;
  Usage usage;
  bool has_grown = false;  // since the look before, if that saw it
  Chain chain;
};

// Python source that is no file.
struct Cell {
  std::string file;
  std::string text;
};

// Resources that are still held and were acquired alike. Left out: those that an incident names, and those inside a
// library handle that is itself held. Thread, context, address and time are those of the oldest.
struct Holding {
  StackIndex stack = 0;
  Resource resource = Resource::unknown;
  int32_t device = -1;  // a Device::ordinal, kOnHost, or -1
  uint64_t count = 0;
  uint64_t bytes = 0;        // of a library handle: the memory inside it
  uint64_t inner_count = 0;  // of a library handle: the resources inside it
  std::string name;          // from gpuleak_name
  bool kept = false;         // from gpuleak_keep: held on purpose
  uint32_t thread = 0;
  uint32_t context = 0;  // contexts are numbered from 1 as they appear; 0 is none
  uint64_t address = 0;
  uint64_t time = 0;
  bool held_by_descriptor = false;  // VMM memory that was released, but whose exported descriptor is still open
  std::optional<TestIndex> test{};  // in which it was acquired
  bool came_back = false;           // an event that was made right after it has been recorded, as by CUB's cache

  // From the search at a normal exit.
  Reach reach = Reach::unknown;
  Root root = Root::none;
  std::string root_symbol{};      // mangled; empty for a stack
  bool may_be_singleton = false;  // a function-local static or a thread-local holds it, through blocks in use
  bool thread_lives = false;      // known only if it may be a singleton

  std::optional<Chain> chain{};  // once a check has found it left behind
};

struct Stream {
  StreamKind kind = StreamKind::none;
  std::optional<StackIndex> created;  // where that was seen
};

// Work of the GPU's that named a resource.
struct Use {
  WorkKind work = WorkKind::none;
  std::string kernel;     // mangled; empty if the driver did not say
  uint32_t argument = 0;  // of a kernel, from 1
  Doubt doubt = Doubt::none;
  uint32_t begin = 0;  // with Doubt::range_end: that earlier argument
  Stream stream;
  Stream releasing;       // of a release that was not ordered after it; none for the host
  bool finished = false;  // at that release, its stream was idle
};

// One that was not known to be finished when the GPU reported a fault.
struct Launch {
  Use use;
  int32_t result = 0;
  Resource resource = Resource::unknown;  // this and what follows: of released memory that it was given
  uint64_t bytes = 0;
  std::optional<StackIndex> acquired;
  std::optional<StackIndex> released;
};

// Equal faults that were established during the run. A `leak` here was swept away with its context: it has no
// offending stack, and `released` is the call that destroyed the context.
struct Incident {
  Kind kind = Kind::leak;
  Resource resource = Resource::unknown;
  int32_t device = -1;
  uint64_t count = 0;
  uint64_t bytes = 0;
  std::optional<StackIndex> offending;
  std::optional<StackIndex> acquired;
  std::optional<StackIndex> released;  // the earlier release, or the destruction of the context
  std::optional<int32_t> result;       // of the offending call; none if it never returned
  std::string name;                    // from gpuleak_name
  uint32_t thread = 0;                 // this and what follows: of the first
  uint64_t address = 0;
  uint64_t time = 0;
  std::optional<TestIndex> test{};  // of the offending call, or else of the acquisition
  std::optional<Use> use{};
  std::optional<StackIndex> capture{};  // the beginning of the one that made the call fail
  std::optional<Chain> chain{};         // of a leak that was not swept away, but failed a test's check
};

// What one stack acquired was released by another, or by the same.
struct Release {
  StackIndex acquired = 0;
  StackIndex released = 0;
};

// Values over time: samples[i] is the value at Process::start_time + (i + 1) * interval, or up to one interval later.
// After the samples it was `last`.
struct Series {
  uint64_t interval = 0;
  std::vector<Usage> samples;
  Usage last;
};

// How far a process has got.
struct Progress {
  uint64_t calls = 0;  // launches, copies and memsets, and pauses before an acquisition
  uint64_t work = 0;   // those that do more than fill new memory
  uint32_t turns = 0;  // signs that a step has ended: a wait for the GPU, a pause, a backward pass, a new thread
  uint32_t marks = 0;  // calls of gpuleak_step, each of which is also among the `calls` and `turns`
};

struct TrendPoint {
  Progress at;
  uint64_t time = 0;
  Usage held;
};

// What a site held, by its steps: the acquisitions that came after some progress.
struct Trend {
  uint64_t steps = 0;
  std::vector<TrendPoint> floors;  // evenly many steps apart, each with the least that was held up to the next
  TrendPoint latest;               // step, with what was held after it
  Progress changed;                // at its latest acquisition or release
  Usage before_change;             // what was held when the progress got there
};

// Everything ever acquired by one stack. Several entries can share a stack (one for each thread): add them up.
struct Site {
  StackIndex stack = 0;
  Resource resource = Resource::unknown;
  int32_t device = -1;
  bool kept = false;  // acquired inside a gpuleak_keep scope
  Usage at_peak;      // its share of the Peak of this resource
  Series live;
  std::optional<Trend> trend{};
  bool has_pieces = false;  // a pool was heard to hand out pieces of this
};

// The most that was held of one resource: by bytes, or by count where it has no bytes.
struct Peak {
  Resource resource = Resource::unknown;
  Usage usage;
  uint64_t time = 0;
};

struct Holder {
  StackIndex stack = 0;
  Resource resource = Resource::unknown;
  Usage usage;
};

struct ResourceTotal {
  Resource resource = Resource::unknown;
  Usage usage;
};

struct PoolUsage {
  uint64_t reserved = 0;
  uint64_t used = 0;
};

// A pool that says how much it has reserved, on one GPU. Its series have `bytes`.
struct Pool {
  PoolKind kind = PoolKind::pytorch;
  int32_t device = -1;
  PoolUsage peak;  // of each for itself
  Series reserved;
  Series used;
};

// Failed allocations of one stack, with the state at the latest.
struct OutOfMemory {
  StackIndex stack = 0;
  Resource resource = Resource::unknown;
  int32_t device = -1;
  uint64_t count = 0;
  uint64_t recovered = 0;  // of `count`: the thread's next allocation, at least half as large, succeeded
  uint64_t request = 0;
  uint64_t gpu_free = 0;  // both 0 if the driver did not say
  uint64_t gpu_total = 0;
  PoolUsage driver_pool;        // the GPU's current stream-ordered pool
  PoolUsage tensor_pool;        // PyTorch's allocator; zeros without it
  std::vector<Holder> holders;  // the largest, first
  std::vector<ResourceTotal> totals;
  uint32_t thread = 0;
  uint64_t time = 0;
  std::optional<Progress> at{};
};

struct Device {
  int32_t ordinal = 0;
  std::string uuid;  // GPU-xxxxxxxx-..., as nvidia-smi prints it
  std::string name;
  uint64_t total_bytes = 0;
  bool used = false;                 // something was acquired or run on it, beyond contexts and modules
  std::optional<StackIndex> opened;  // the call that made its first context
  Series driver_used;  // cuMemGetInfo's figure in `bytes`: the whole GPU, all processes; 0 before the first
};

// The time for which an allocation or event was exported, or was open in an importer.
struct IpcSpan {
  bool exported = false;
  Resource resource = Resource::unknown;
  uint64_t handle = 0;  // a hash of the IPC handle, the same on both sides
  uint64_t bytes = 0;
  StackIndex acquired = 0;             // the allocation, or the open
  std::optional<StackIndex> released;  // the free, the close, or the destruction of the context
  uint64_t begin = 0;
  uint64_t end = 0;  // 0 if it lasted until the process ended
  // Of an imported event: when the latest call that named it began; kNeverUsed; or 0 if that was not recorded.
  uint64_t last_use = 0;
  static constexpr uint64_t kNeverUsed = 1;
};

struct CallUnderWay {
  uint32_t thread = 0;
  std::string call;
  std::optional<StackIndex> stack;  // launches, copies and synchronisations take none
};

struct Identity {
  std::string host;
  std::string boot_id;
  uint32_t pid = 0;
  uint64_t start_ticks = 0;  // field 22 of /proc/PID/stat, which tells a reused pid apart
  std::vector<std::string> command;
  std::string directory;  // the working directory
  std::optional<int32_t> rank;
  std::optional<int32_t> ranks;  // how many the launcher started
  std::string job;
  std::string run_id;  // $GPULEAK_RUN_ID, which `gpuleak run` sets
};

struct Process {
  Identity identity;
  bool complete = true;
  std::string incomplete_cause;
  // A ledger says `running` until the process exits; the reader finds out whether it still does.
  ProcessState state = ProcessState::running;
  std::optional<int32_t> exit_status;
  std::optional<int32_t> signal;  // SIGABRT, when it called abort or failed an assertion
  // Only a ledger says these two, since no JSON is written afterwards.
  bool replaced = false;             // by exec
  bool exit_seen_by_parent = false;  // it left by a bare system call, at some moment after `end_time`
  bool forked = false;               // a child, forked after its parent had started CUDA
  uint64_t start_time = 0;
  uint64_t start_unix_time = 0;  // the same moment, in nanoseconds since 1970
  uint64_t end_time = 0;         // the exit or abort, else the last CUDA call seen
  int32_t driver_version = 0;

  std::string unwinder;            // "libunwind" or "glibc"
  std::string python_unsupported;  // the version of an interpreter whose frames could not be read
  bool tensors_tracked = false;
  bool pools_tracked = false;
  std::optional<Progress> progress;      // 0.1.0 did not measure it
  bool order_unchecked = false;          // it was turned off
  bool kernel_arguments_unseen = false;  // the driver did not describe some
  // Modules with a static runtime whose calls after shutdown could not be watched: stripped, or patching is off.
  std::vector<std::string> late_calls_unseen;
  uint32_t stack_limit = 0;           // on distinct stacks, if it was reached
  std::string reach_doubt;            // why the search at the exit left some reach unknown
  std::string holder_search_failure;  // the exception that ended a search among Python's objects
  bool death_test = false;            // a child that a test started in order to see it die
  bool ends_with_check = false;       // this is no whole process, but what one test or block of Python left behind

  std::vector<Module> modules;
  std::vector<Stack> stacks;
  std::vector<Device> devices;
  std::vector<Holding> holdings;
  std::vector<Incident> incidents;
  std::vector<Launch> launches;
  std::vector<Test> tests;
  std::vector<Site> sites;
  std::vector<ChainShare> chains;
  std::vector<Cell> cells;
  std::vector<Release> releases;  // the latest of each site, for telling wrappers
  std::vector<Peak> peaks;
  std::vector<Pool> pools;
  std::optional<Series> resident;  // the host's memory, in `bytes`
  std::vector<OutOfMemory> out_of_memory;
  std::vector<IpcSpan> ipc;
  uint64_t ipc_dropped = 0;  // ended spans that no longer fitted
  std::vector<CallUnderWay> under_way;
};

// Whether the process got over a failed allocation. One that gives up may still do a little, to save its state.
inline bool went_on_after(const OutOfMemory& failure, const Process& process) {
  if (!failure.at || !process.progress || process.progress->work <= failure.at->work) return false;
  const bool is_well = process.state == ProcessState::running || process.exit_status == 0;
  return is_well || process.progress->work - failure.at->work > failure.at->work;
}

}  // namespace gpuleak::record
