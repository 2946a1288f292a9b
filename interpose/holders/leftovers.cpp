#include "interpose/holders/leftovers.h"

#include <algorithm>

#include "interpose/holders/looks.h"
#include "interpose/holders/search.h"
#include "interpose/recorder/summary.h"
#include "interpose/system/clock.h"
#include "interpose/system/files.h"
#include "report/format/process_json.h"

namespace gpuleak::holders {
namespace {

constexpr double kSecondsToCheck = 10;

uint32_t checkpoint_of(Moment moment) { return std::max(static_cast<uint32_t>(moment), model::kFirstCheckpoint); }

bool is_left(const ledger::Slot& slot, Moment since) {
  return slot.checkpoint >= checkpoint_of(since) && slot.kept == 0;
}

std::vector<model::Key> left_since(recorder::Recorder& recorder, Moment since) {
  std::vector<model::Key> keys;
  recorder.tracker.for_each_live([&](const ledger::Slot& slot, const model::SiteKey& site) {
    if (is_left(slot, since)) keys.emplace_back(site.resource, slot.address);
  });
  return keys;
}

std::vector<LivePiece> pieces_left(Moment since) {
  return choose_pieces([&](const ledger::Slot& slot, const auto& /*site*/) {
    return is_left(slot, since) ? std::optional(kEach) : std::nullopt;
  });
}

model::Caller this_caller(recorder::Recorder& recorder) {
  return {recorder.threads.current().thread, 0, system::coarse_now()};
}

void attach_chains(recorder::Recorder& recorder, Moment since, const std::vector<LivePiece>& pieces) {
  ledger::Ledger& ledger = recorder.ledger;
  const auto attach = [&](model::Key key, ledger::Id chain) {
    recorder.tracker.amend(key, [&](ledger::Slot& slot) {
      if (is_left(slot, since))
        slot.label = ledger.relabel(slot.label, [&](ledger::Label& said) { said.chain = chain; });
    });
  };
  const ledger::Id unknown = ledger.append(ledger::Chain{}).id;
  for (const model::Key key : left_since(recorder, since)) attach(key, unknown);
  for (const LivePiece& piece : pieces) {
    if (piece.chain != 0) attach(piece.key(), piece.chain);
  }
}

record::Process record_of_check(recorder::Recorder& recorder, Moment since) {
  recorder.catch_up();
  record::Process process = recorder.files.snapshot(recorder.ledger, checkpoint_of(since));
  const std::string scope = recorder::Tests::open_scope_name();
  std::erase_if(process.incidents, [&](const record::Incident& fault) {
    const std::string* test = fault.test ? &process.tests[*fault.test].name : nullptr;
    return test == nullptr || !(*test == scope || test->starts_with(scope + "/"));
  });
  process.ends_with_check = true;
  process.state = ProcessState::exited;
  process.exit_status = 0;
  process.peaks.clear();
  return process;
}

bool write_alone(record::Process process, const char* file) {
  process.identity.ranks.reset();  // no other rank is missing from it
  return system::replace_file(file, record::to_json_text(process));
}

}  // namespace

Moment this_moment() {
  recorder::Recorder* recorder = recorder::Recorder::current();
  if (recorder == nullptr) return 0;
  return Moment{recorder->tracker.incidents().added()} << 32 | recorder->tracker.new_checkpoint();
}

bool needs_judging(Moment since) {
  if (recorder::Recorder::current() == nullptr) return recorder::Recorder::failed_to_start();
  if (!pieces_left(since).empty()) return true;
  bool is_clear = false;
  recorder::with_recorder([&](recorder::Recorder& recorder) {
    if (recorder.why_calls_missed() != nullptr || recorder.tracker.incidents().added() != since >> 32) return;
    is_clear =
        left_since(recorder, since).empty() || recorder::application_holdings(record_of_check(recorder, since)).empty();
  });
  return !is_clear;
}

bool write_leftovers(Moment since, PythonObject* fixtures, const char* file) {
  std::vector<LivePiece> pieces = pieces_left(since);
  search_for(pieces, {.function = "find_holders", .seconds = kSecondsToCheck, .objects = fixtures});
  store_cells();
  bool is_written = false;
  recorder::with_recorder([&](recorder::Recorder& recorder) {
    attach_chains(recorder, since, pieces);
    is_written = write_alone(record_of_check(recorder, since), file);
  });
  return is_written;
}

bool write_snapshot(const char* file) {
  look_at_everything();
  bool is_written = false;
  recorder::with_recorder([&](recorder::Recorder& recorder) {
    recorder.catch_up();
    is_written = write_alone(recorder.files.snapshot(recorder.ledger), file);
  });
  return is_written;
}

void set_aside(Moment since) {
  recorder::with_recorder([&](recorder::Recorder& recorder) {
    for (const model::Key key : left_since(recorder, since)) {
      recorder.tracker.amend(key, [&](ledger::Slot& slot) {
        slot.checkpoint = 0;
        slot.label = recorder.ledger.relabel(slot.label, [](ledger::Label& said) { said.test = 0; });
      });
    }
  });
}

void keep_since(Moment since) {
  recorder::with_recorder([&](recorder::Recorder& recorder) {
    for (const model::Key key : left_since(recorder, since)) recorder.tracker.keep(this_caller(recorder), key);
  });
}

void count_as_left(Moment since) {
  const std::vector<LivePiece> pieces = pieces_left(since);
  recorder::with_recorder([&](recorder::Recorder& recorder) {
    model::Caller caller = this_caller(recorder);
    caller.thread.test_label = 0;  // so that it is that of the acquisition
    for (const LivePiece& piece : pieces)
      recorder.tracker.count_fault_of_live(caller, Kind::leak, piece.key(), ledger::kNoResult);
  });
}

size_t keep_within(PythonObject* objects) {
  std::vector<LivePiece> pieces = choose_pieces([](const auto& /*slot*/, const auto& /*site*/) { return kEach; });
  search_for(pieces, {.function = "find_within", .seconds = kSecondsToCheck, .objects = objects});
  std::erase_if(pieces, [](const LivePiece& piece) { return piece.chain == 0; });
  recorder::with_recorder([&](recorder::Recorder& recorder) {
    for (const LivePiece& piece : pieces) recorder.tracker.keep(this_caller(recorder), piece.key());
  });
  return pieces.size();
}

}  // namespace gpuleak::holders
