#include "interpose/adapters/pieces.h"

#include "interpose/holders/looks.h"

namespace gpuleak::adapters {
namespace {

using model::Pieces;

[[gnu::noinline]] void end_pieces(recorder::Call& call, const std::vector<Pieces::Ended>& ended) {
  const model::Caller nobody{call.state().thread, 0, call.time()};
  for (const auto& [key, is_lost, is_slab] : ended) {
    bool is_kept = false;
    if (is_slab) call.tracker().amend(key, [&](const ledger::Slot& slot) { is_kept = slot.kept != 0; });
    if (is_kept) call.tracker().blocks().pieces().keep_slab(key.value);
    if (is_lost) {
      call.tracker().sweep(nobody, key, [&](model::Node& node) { call.tell(checks::Swept{node}); });
    } else {
      call.tracker().release_if_live(nobody, key);
    }
    // Its pool may yet say that it takes it back, which is then no second release.
    if (const model::Tracker::Entry entry = call.tracker().find(key); entry.dead()) entry.shard.forget(*entry.node);
  }
}

// The report needs to know which allocations are pools that it can see into.
[[gnu::noinline]] void mark_as_cut(model::Tracker& tracker, model::Block& whole) {
  const model::Tracker::Entry entry = tracker.find({whole.resource(), whole.start()});
  if (entry.live()) ledger::publish(entry.node->site->stored->has_pieces, 1);
}

// What a framework released before that was given back by the program, and not swept up after it.
void note_interpreters_shutdown(recorder::Call& call) {
  static constinit std::atomic<bool> noted{false};
  if (noted.load(std::memory_order_relaxed) || !call.recorder().stacks.python_is_ending()) return;
  noted = true;
  call.count_progress(false);
}

}  // namespace

[[gnu::flatten]] void hand_out(recorder::Call& call, const Handout& piece) {
  if (piece.address == 0 || piece.bytes == 0) return;
  model::Tracker& tracker = call.tracker();
  tracker.blocks().pieces().expect(piece.address);
  const model::Found whole = tracker.blocks().find_whole(call.state().worker.blocks, piece.address);
  if (!whole.live && piece.device == -1) return;
  const int16_t device = piece.device != -1 ? piece.device : whole.block->device();
  const model::Caller caller = call.caller();
  if (whole.live) {
    if (!whole.block->is_cut()) mark_as_cut(tracker, *whole.block);
    whole.block->count_cut();
    std::vector<Pieces::Ended> ended;
    tracker.blocks().pieces().add(
        {piece.resource, piece.address, piece.bytes, device, caller.stack, 0, caller.thread.test_label},
        {piece.pool, piece.by_framework, call.recorder().captures.any(), tracker.order().in_one_stream()}, *whole.block,
        tracker.order(), ended);
    if (!ended.empty()) end_pieces(call, ended);
  }
  call.count_pause();
  tracker.acquire(caller, {.resource = piece.resource,
                           .address = piece.address,
                           .bytes = piece.bytes,
                           .device = device,
                           .kept = recorder::this_thread.keep_depth > 0});
  holders::look_if_needed(call);
}

void take_back(recorder::Call& call, uint64_t pool, uint64_t address) {
  model::Tracker& tracker = call.tracker();
  Pieces& pieces = tracker.blocks().pieces();
  const model::Key key(Resource::pool_piece, address);
  if (model::Piece* piece = pieces.find_live(pool, address)) {
    Pieces::release(*piece, call.caller().stack);
    tracker.claim(call.caller(), key);
    return;
  }
  std::vector<Pieces::Ended> ended;
  if (pieces.release_slab(pool, address, ended)) {
    ended.push_back({key, false});
    return end_pieces(call, ended);
  }
  const model::Caller caller = call.caller();
  if (const model::Tracker::Entry entry = tracker.find(key); entry.dead())
    tracker.count_fault(caller, Kind::double_release, subject_of(*entry.node), ledger::kNoResult);
}

[[gnu::flatten]] void take_back_from_framework(recorder::Call& call, Resource resource, uint64_t address) {
  note_interpreters_shutdown(call);
  Pieces& pieces = call.tracker().blocks().pieces();
  if (model::Piece* piece = pieces.find_live(Pieces::kAnyPool, address))
    Pieces::release(*piece, piece->may_be_missed() ? call.caller().stack : 0);
  call.tracker().release_if_live(call.caller_without_stack(), {resource, address});
}

void resize(recorder::Call& call, uint64_t address, uint64_t bytes) {
  Pieces& pieces = call.tracker().blocks().pieces();
  model::Piece* piece = pieces.find_live(Pieces::kAnyPool, address);
  if (piece == nullptr || bytes == 0 || !pieces.resize(*piece, bytes)) return;
  call.tracker().restate(call.caller_without_stack(), {Resource::pool_piece, address},
                         [&](ledger::Slot& slot) { slot.bytes = bytes; });
}

void empty_pool(recorder::Call& call, uint64_t pool, bool are_lost) {
  std::vector<Pieces::Ended> ended;
  call.tracker().blocks().pieces().remove_pool(pool, are_lost, ended);
  end_pieces(call, ended);
}

void count_empty_slabs(recorder::Recorder& recorder) {
  model::Thread& thread = recorder.threads.current().thread;
  for (const model::Subject& slab : recorder.tracker.blocks().pieces().empty_slabs()) {
    recorder.tracker.acquire(
        {thread, slab.acquired, system::coarse_now()},
        {.resource = slab.resource, .address = slab.address, .bytes = slab.bytes, .device = slab.device});
  }
}

}  // namespace gpuleak::adapters
