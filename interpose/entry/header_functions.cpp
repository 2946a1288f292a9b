// The preload's side of gpuleak.h.
#include <algorithm>
#include <cstdio>

#include "interpose/adapters/pieces.h"
#include "interpose/entry/export.h"
#include "interpose/hooks/results.h"
#include "interpose/hooks/stand_ins.h"
#include "interpose/include/gpuleak.h"
#include "interpose/recorder/summary.h"

namespace gpuleak::entry {
namespace {

using recorder::Recorder;
using recorder::with_recorder;

using Change = std::function<void(ledger::Slot&)>;

// Of handles that share a value, each call means the next.
bool amend_next(model::Tracker& tracker, const std::vector<model::Key>& keys, const Change& change) {
  for (const model::Key key : keys) {
    bool altered = false;
    tracker.amend(key, [&](ledger::Slot& slot) {
      const auto before = std::pair(slot.kept, slot.label);
      change(slot);
      altered = before != std::pair(slot.kept, slot.label);
    });
    if (altered) break;
  }
  return !keys.empty();
}

// The caller does not say what kind of resource it means. One address can be several: a reservation and its mapping.
bool amend_resource(Recorder& recorder, uint64_t value, const Change& change) {
  model::Tracker& tracker = recorder.tracker;
  if (amend_next(tracker, hooks::handles_sharing(recorder, value), change)) return true;
  bool found = false;
  for (size_t kind = 1; kind < kResourceKinds; ++kind)
    found |= tracker.amend({static_cast<Resource>(kind), value}, change);
  if (found) return true;
  if (const auto promised = hooks::promised_communicator(recorder, value)) return tracker.amend(*promised, change);
  if (value > UINT32_MAX) return false;
  // Small numbers are kept together with their context or library.
  std::vector<model::Key> keys;
  tracker.for_each_live([&](const ledger::Slot& slot, const model::SiteKey& site) {
    const KnownBy known_by = row_of(site.resource).known_by;
    const bool numbered = known_by == KnownBy::number_per_context || known_by == KnownBy::number_per_library;
    if (numbered && slot.address % (uint64_t{1} << hooks::kObjectNumberBits) == value)
      keys.emplace_back(site.resource, slot.address);
  });
  for (const model::Key key : keys) found |= tracker.amend(key, change);
  return found;
}

int keep(uint64_t resource) {
  bool found = false;
  with_recorder([&](Recorder& recorder) {
    found = amend_resource(recorder, resource, [](ledger::Slot& slot) { slot.kept = 1; });
  });
  return found ? 1 : 0;
}

void keep_scope(int change) {
  recorder::this_thread.keep_depth = std::max(recorder::this_thread.keep_depth + change, 0);
}

int name(uint64_t resource, const char* text) {
  bool found = false;
  with_recorder([&](Recorder& recorder) {
    const ledger::Id id = recorder.ledger.text(recorder::as_name(text));
    found = amend_resource(recorder, resource, [&](ledger::Slot& slot) {
      slot.label = recorder.ledger.relabel(slot.label, [id](ledger::Label& label) { label.name = id; });
    });
  });
  return found ? 1 : 0;
}

// Before the recorder starts it is 0, which covers everything.
gpuleak_checkpoint_t checkpoint() {
  Recorder* recorder = Recorder::current();
  return recorder != nullptr ? recorder->tracker.new_checkpoint() : 0;
}

// Null if `visit` has had them all; otherwise why that cannot be.
template <class Visit>
const char* for_each_held_since(gpuleak_checkpoint_t since, Visit visit) {
  Recorder* recorder = Recorder::current();
  if (recorder == nullptr) return Recorder::failed_to_start() ? "the recorder could not start" : nullptr;
  if (recorder::this_thread.busy) return "it was asked from a signal handler or an allocator, inside a CUDA call";
  if (const char* cause = recorder->why_calls_missed()) return cause;
  const char* failure = "the ledger could not be read, or memory ran out";
  recorder::shielded(nullptr, [&] {
    recorder->catch_up();
    const uint32_t first = std::max(static_cast<uint32_t>(since), model::kFirstCheckpoint);
    const record::Process process = recorder->files.snapshot(recorder->ledger, first);
    for (const record::Holding& holding : recorder::application_holdings(process)) visit(holding);
    failure = nullptr;
  });
  return failure;
}

gpuleak_usage held_since(gpuleak_checkpoint_t since) {
  gpuleak_usage usage{0, 0};
  const char* failure = for_each_held_since(since, [&](const record::Holding& holding) {
    usage.count += holding.count;
    usage.bytes += holding.bytes;
  });
  return failure == nullptr ? usage : gpuleak_usage{GPULEAK_UNKNOWN, GPULEAK_UNKNOWN};
}

size_t describe_since(gpuleak_checkpoint_t since, char* text, size_t size) {
  std::string lines;
  const char* failure = for_each_held_since(since, [&](const record::Holding& holding) {
    lines += std::to_string(holding.count) + " " + std::string(name_of(holding.resource));
    if (holding.bytes != 0) lines += ", " + std::to_string(holding.bytes) + " bytes";
    if (!holding.name.empty()) lines += ", \"" + holding.name + "\"";
    lines += '\n';
  });
  if (failure != nullptr) return static_cast<size_t>(std::snprintf(text, size, "unknown: %s\n", failure));
  if (size != 0) text[lines.copy(text, size - 1)] = '\0';
  return lines.size();
}

void begin_scope(const char* name) {
  if (!recorder::this_thread.busy)
    recorder::shielded(nullptr, [&] { recorder::Tests::begin_scope(recorder::as_name(name)); });
}

void end_scope(int failed) {
  const recorder::Test* test = recorder::this_thread.busy ? nullptr : recorder::Tests::end_scope(failed != 0);
  if (test != nullptr) with_recorder([&](Recorder& recorder) { recorder.tests.store_outcome(*test); });
}

// By its text, since a pool may be copied or be known in several modules.
template <class Work>
void for_pool(recorder::CallName& name, const char* pool, Work work) {
  Recorder* recorder = Recorder::current();
  if (recorder == nullptr || recorder->ledger.header().pools_tracked == 0) return;
  if (recorder::this_thread.busy) return recorder::note_reentry();
  recorder::Call call(name);
  call.record([&] { work(call, std::hash<std::string_view>{}(recorder::as_name(pool)) | uint64_t{1} << 62); });
}

void pool_alloc(const char* pool, uint64_t piece, uint64_t bytes) {
  static constinit recorder::CallName name{"gpuleak_pool_alloc"};
  for_pool(name, pool, [&](recorder::Call& call, uint64_t number) {
    adapters::hand_out(call, {number, piece, bytes});
  });
}

void pool_free(const char* pool, uint64_t piece) {
  static constinit recorder::CallName name{"gpuleak_pool_free"};
  for_pool(name, pool, [&](recorder::Call& call, uint64_t number) { adapters::take_back(call, number, piece); });
}

void step() {
  if (Recorder* recorder = Recorder::current()) recorder->tracker.usage().progress().mark_step();
}

}  // namespace

GPULEAK_EXPORT const gpuleak_work_functions gpuleak_work_functions_v1 = {pool_alloc, pool_free, step};
GPULEAK_EXPORT const gpuleak_scope_functions gpuleak_scope_functions_v1 = {begin_scope, end_scope};
GPULEAK_EXPORT const gpuleak_functions gpuleak_functions_v1 = {keep,       keep_scope, name,
                                                               checkpoint, held_since, describe_since};

}  // namespace gpuleak::entry
