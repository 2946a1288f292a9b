// The ledger file: a Header, then records end to end; little-endian, 64-bit. docs/ledger.md says how it may grow.
// A record's type is stored last, so a reader passes over one that its writer did not finish.
#pragma once
#include <array>
#include <cstddef>
#include <cstdint>

#include "report/format/kinds.h"
#include "report/format/process_record.h"

namespace gpuleak::ledger {

constexpr std::array<char, 8> kMagic = {'g', 'p', 'u', 'l', 'e', 'a', 'k', '\n'};
constexpr uint32_t kVersion = 2;
// Records start on cache lines, so that two threads' records never share one.
constexpr size_t kGranule = 64;
constexpr size_t kResourceSlots = 64;
static_assert(kResourceKinds <= kResourceSlots);

using Id = uint32_t;  // a record's offset in granules; 0 is none
using record::Usage;

// Version 1 left stray bytes in these places, so they never become fields.
template <size_t kBytes>
using Padding = std::array<uint8_t, kBytes>;

struct Peak {
  Usage usage;
  uint64_t time;
  uint64_t epoch;  // counts new peaks; see Site::at_peak
};

// `killed` only keeps a later process with the same pid from ending it otherwise; readers take it for `none`.
enum class Ending : uint32_t { none, exited, aborted, replaced, killed };

struct alignas(kGranule) Header {
  std::array<char, 8> magic;
  uint32_t version;
  uint32_t pid;
  uint64_t length;  // a shorter file was truncated
  uint64_t start_time;
  uint64_t start_unix_time;
  uint64_t end_time;  // 0 until the process itself sees that it ends
  Ending ending;
  int32_t exit_status;
  int32_t driver_version;
  uint8_t forked;
  uint8_t tensors_tracked;
  uint8_t libunwind;
  uint8_t incomplete;
  uint64_t ipc_dropped;
  std::array<char, 248> incomplete_cause;
  uint64_t granules;  // its size, and so the Id of the first record
  uint64_t pid_namespace;
  uint8_t order_unchecked;
  uint8_t kernel_arguments_unseen;
  uint8_t pools_tracked;
  uint8_t unused_byte;
  uint32_t stack_limit;  // 0 until it is reached
  std::array<uint8_t, 40> unused;
  std::array<Peak, kResourceSlots> peaks;
};

static_assert(offsetof(Header, peaks) % kGranule == 0, "a peak must lie in one cache line");

enum class Type : uint32_t {
  unfinished,
  text,
  notice,
  module,
  native_frames,
  python_frames,
  stack,
  site,
  series,
  slot,
  incident,
  out_of_memory,
  device,
  ipc_span,
  thread,
  label,
  test,
  launch,
  progress,
  floors,
  pool,
  host,
  chain,
  site_chains,
  cell,
};

struct Prefix {
  uint32_t granules;  // 0 after the last record
  Type type;
};

// Followed by `length` bytes.
struct Text {
  static constexpr Type kType = Type::text;
  Prefix prefix;
  uint64_t length;
};

enum class Topic : uint32_t {
  identity,
  python_unsupported,
  late_calls_unseen,
  reach_doubt,
  death_test,
  holder_search_failed
};

struct Notice {
  static constexpr Type kType = Type::notice;
  Prefix prefix;
  Topic topic;
  Id text;
};

struct Module {
  static constexpr Type kType = Type::module;
  Prefix prefix;
  Id path;
  Id build_id;
};

struct NativeFrame {
  uint64_t address;
  uint64_t module;  // an Id, widened so that frames have no padding and compare as bytes
};

struct PythonFrame {
  Id file;
  Id function;
  uint32_t line;
  uint32_t entry;
};

// Why outer frames are missing.
enum class Cut : uint32_t { none, too_deep, past_limit };

// Followed by `count` frames.
template <Type kFramesType>
struct Frames {
  static constexpr Type kType = kFramesType;
  Prefix prefix;
  uint32_t count;
  Cut cut;
};
using NativeFrames = Frames<Type::native_frames>;
using PythonFrames = Frames<Type::python_frames>;

struct Stack {
  static constexpr Type kType = Type::stack;
  Prefix prefix;
  Id call;
  Id native;
  Id python;
};

// A run of any length fits: when the samples are used up, every other one is dropped and the interval doubles.
constexpr size_t kSamples = 64;
constexpr uint64_t kFirstInterval = 16'000'000;

constexpr uint64_t interval_after(uint64_t elapsed) {
  uint64_t interval = kFirstInterval;
  while (elapsed / interval > kSamples) interval *= 2;
  return interval;
}

struct Series {
  static constexpr Type kType = Type::series;
  Prefix prefix;
  uint64_t interval;
  uint64_t filled;
  std::array<uint64_t, kSamples> bytes;
  std::array<uint32_t, kSamples> counts;
};

struct Timeline {
  Usage now;
  uint64_t sampled;  // nanoseconds from the start to the latest sampling
  Id series;         // none while every sample was zero
  Padding<4> padding;
};

struct Progress {
  static constexpr Type kType = Type::progress;
  Prefix prefix;
  record::Progress total;
};

// When the points are used up, each two become one.
struct Floors {
  static constexpr Type kType = Type::floors;
  Prefix prefix;
  uint64_t filled;
  std::array<record::TrendPoint, 32> points;
};

// As record::Trend.
struct Trend {
  record::Progress changed;
  Usage before_change;
  record::TrendPoint latest;
  uint64_t steps;
  Id floors;  // none while every floor was zero
  uint32_t unused;
};

struct Site {
  static constexpr Type kType = Type::site;
  Prefix prefix;
  Id stack;
  int16_t device;
  Resource resource;
  uint8_t kept;
  Timeline live;
  // Saved at the site's first change after a new peak. While `peak_epoch` lags, its share is still `live.now`.
  Usage at_peak;
  uint64_t peak_epoch;
  Id released;  // the stack of its latest release
  Padding<4> padding;
  Trend trend;
  uint8_t has_pieces;
  std::array<uint8_t, 7> unused;
};

struct Pool {
  static constexpr Type kType = Type::pool;
  Prefix prefix;
  int16_t device;
  PoolKind kind;
  std::array<uint8_t, 5> unused;
  record::PoolUsage peak;
  Timeline reserved;
  Timeline used;
};

struct Host {
  static constexpr Type kType = Type::host;
  Prefix prefix;
  Timeline resident;
};

struct Test {
  static constexpr Type kType = Type::test;
  Prefix prefix;
  Id name;
  Id parameter;
  TestOutcome outcome;
  Padding<3> padding;
};

// As record::Chain. It never changes.
struct Chain {
  static constexpr Type kType = Type::chain;
  Prefix prefix;
  Id key;
  Id text;
  Id file;
  Id contents;
  ChainKind kind;
  std::array<uint8_t, 3> unused;
};

struct ChainShare {
  Usage usage;
  Id chain;
  uint32_t has_grown;
};

// The largest holders of one stack's pieces, at the latest look that found any. An empty chain has the rest.
struct SiteChains {
  static constexpr Type kType = Type::site_chains;
  Prefix prefix;
  Id stack;
  Resource resource;
  std::array<uint8_t, 3> unused;
  std::array<ChainShare, 4> shares;
};

struct Cell {
  static constexpr Type kType = Type::cell;
  Prefix prefix;
  Id file;
  Id text;
};

// What is said of a resource beyond its acquisition. It never changes, so resources and incidents share it, and those
// with different labels are reported apart.
struct Label {
  static constexpr Type kType = Type::label;
  Prefix prefix;
  Id name;
  uint32_t held_by_descriptor;  // VMM memory whose handle was released
  Id test;
  // As in record::Holding.
  Id root_symbol;
  uint32_t living_thread;  // the one that acquired it, if it may be a singleton and that thread has not ended
  Reach reach;
  Root root;
  uint8_t may_be_singleton;
  Padding<1> padding;
  uint32_t came_back;
  Id chain;  // once a check has found it left behind
};

// Values of Slot::explained, each a reason why the resource is no leak.
constexpr uint8_t kNamedByIncident = 1;
constexpr uint8_t kHeldByAnother = 2;  // VMM memory whose handle was released, and which goes with its last mapping

// One resource. Slots are reused. It must stay one cache line: further facts go in its Label or its Site.
struct Slot {
  static constexpr Type kType = Type::slot;
  Prefix prefix;
  uint64_t address;
  uint64_t bytes;
  uint64_t time;
  Id site;
  Id label;
  uint32_t context;
  uint32_t thread;
  uint32_t handle;  // the number of the library handle that this is, or lies inside
  uint32_t checkpoint;
  uint32_t references;
  uint8_t live;       // stored last
  uint8_t explained;  // 0, or why it is no leak
  uint8_t kept;
  uint8_t watched;  // the IPC log or the registered ranges must hear of its release
};
static_assert(sizeof(Slot) == kGranule);

constexpr int32_t kNoResult = INT32_MIN;

// These three are as record::Use's fields.
struct alignas(8) Work {
  Id name;
  WorkKind kind;
  Doubt doubt;
  uint8_t argument;
  uint8_t begin;
};

struct Stream {
  Id created;
  StreamKind kind;
  Padding<3> padding;
};

struct Use {
  Work work;
  Stream stream;
  Stream releasing;
  uint8_t finished;
  Padding<7> padding;
};

struct Incident {
  static constexpr Type kType = Type::incident;
  Prefix prefix;
  Usage usage;
  uint64_t address;
  uint64_t time;
  Id offending;
  Id acquired;
  Id released;
  Id label;
  int32_t result;
  uint32_t thread;
  int16_t device;
  Kind kind;
  Resource resource;
  Padding<4> padding;
  uint32_t checkpoint;  // of a leak, as Slot::checkpoint
  Padding<4> more_padding;
  Id during;  // the label of the test in which the offending call was made
  Padding<4> last_padding;
  Use use;
  Id capture;  // as record::Incident's
  uint32_t unused;
};

// As record::Launch.
struct Launch {
  static constexpr Type kType = Type::launch;
  Prefix prefix;
  Use use;
  uint64_t bytes;
  int32_t result;
  Id acquired;
  Id released;
  Resource resource;
  Padding<3> padding;
};

struct Holder {
  Usage usage;
  Id stack;
  Resource resource;
  Padding<3> padding;
};

struct OutOfMemory {
  static constexpr Type kType = Type::out_of_memory;
  Prefix prefix;
  Id stack;
  uint32_t thread;
  uint64_t count;
  uint64_t recovered;
  uint64_t request;
  uint64_t gpu_free;
  uint64_t gpu_total;
  uint64_t time;
  record::PoolUsage driver_pool;
  record::PoolUsage tensor_pool;
  std::array<Holder, 16> holders;
  int16_t device;
  Resource resource;
  Padding<5> padding;
  std::array<Usage, kResourceSlots> totals;
  record::Progress at;
};

struct Device {
  static constexpr Type kType = Type::device;
  Prefix prefix;
  int32_t ordinal;
  Id uuid;
  Id name;
  Id opened;
  uint64_t total_bytes;
  Timeline driver_used;
  uint8_t used;
  Padding<7> padding;
};

struct IpcSpan {
  static constexpr Type kType = Type::ipc_span;
  Prefix prefix;
  uint64_t handle;
  uint64_t bytes;
  uint64_t begin;  // stored last; 0 while the record is being reused
  uint64_t end;
  Id acquired;
  Id released;
  Resource resource;
  uint8_t exported;
  Padding<6> padding;
  uint64_t last_use;  // as record::IpcSpan's
};

struct Thread {
  static constexpr Type kType = Type::thread;
  Prefix prefix;
  uint64_t last_call_time;
  uint32_t id;
  Id call;  // under way, if any
  Id stack;
  Padding<4> padding;
};

}  // namespace gpuleak::ledger
