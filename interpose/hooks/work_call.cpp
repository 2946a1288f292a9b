#include "interpose/hooks/work_call.h"

#include "interpose/hooks/graph_contents.h"
#include "interpose/system/probe.h"

namespace gpuleak::hooks {

model::Caller WorkCall::caller() { return recorder::Call(row_.name).entered().caller(); }

model::Context* WorkCall::context() {
  model::Context* context = tracker().contexts().sole();
  if (context == nullptr) context = current_context(recorder::Call(row_.name).entered());
  return context != nullptr ? &context->owner() : nullptr;
}

// A created stream's key is its handle, which is even.
uint64_t WorkCall::key_of_built_in(StreamKind kind) {
  const model::Context* current = context();
  if (current == nullptr) return 0;
  const uint64_t thread = kind == StreamKind::per_thread ? worker().number : 0;
  return thread << 33 | uint64_t{current->number} << 1 | 1;
}

model::Queue* WorkCall::queue_of(CUstream stream) {
  if (recorder_->captures.any() && !may_run(stream)) [[unlikely]]
    return nullptr;
  StreamKind kind = StreamKind::created;
  uint64_t key = bits_of(stream);
  if (key <= bits_of(CU_STREAM_PER_THREAD)) {
    const bool per_thread = stream == CU_STREAM_PER_THREAD || (stream == nullptr && row_.per_thread_stream);
    kind = per_thread ? StreamKind::per_thread : StreamKind::legacy;
    if ((key = key_of_built_in(kind)) == 0) return nullptr;
  }
  model::Queue*& recent = worker().queues[model::mix(key) % worker().queues.size()];
  if (recent == nullptr || recent->key() != key) recent = find_queue(key, stream, kind);
  return recent;
}

model::Queue* WorkCall::find_queue(uint64_t key, CUstream stream, StreamKind kind) {
  if (model::Queue* known = order().find(key)) return known;
  const model::Context* current = context();
  if (current == nullptr || tracker().is_dead({Resource::stream, bits_of(stream)})) return nullptr;
  // A stream whose creation no hook saw is taken to be blocking, which can only add order.
  return &order().find_or_open(key, model::facts_in(*current, {.kind = kind}));
}

bool WorkCall::may_run(CUstream stream) {
  if (tracker().is_dead({Resource::stream, bits_of(stream)})) return false;
  const Capture capture = capture_of(stream, row_.per_thread_stream);
  captured_into_ = capture.graph;
  return !capture.under_way;
}

bool WorkCall::stream_is_idle(model::Moment moment) {
  if (recorder_->captures.any()) return false;  // the question could spoil one
  const uint64_t legacy = key_of_built_in(StreamKind::legacy);
  const uint64_t per_thread = key_of_built_in(StreamKind::per_thread);
  return order().ask_of_stream(moment, [&](uint64_t key, ledger::Stream stream) {
    if (key == legacy) return is_idle(CU_STREAM_LEGACY);
    if (key == per_thread) return is_idle(CU_STREAM_PER_THREAD);
    return stream.created != 0 && is_idle(reinterpret_cast<CUstream>(key));
  });
}

bool WorkCall::submit(CUstream stream) {
  queue_ = queue_of(stream);
  if (queue_ != nullptr) moment_ = order().submit(*queue_);
  return queue_ != nullptr || captured_into_ != nullptr;
}

void WorkCall::use(const model::Operand& operand) {
  model::Block& block = *operand.found.block;
  // Releasing host memory waits, so all that matters of it is who may write it.
  if (model::takes_host_memory(block.resource())) [[unlikely]] {
    if (!operand.is_source) write_on_host(operand);
    return;
  }
  if (operand.work.kind != WorkKind::allocation) (block.mark_used() ? names_old_memory_ : names_new_memory_) = true;
  if (operand.work.doubt == Doubt::unlearned) return;
  block.note(order(), {moment_, operand.work});
  if (model::Piece* piece = model::as_piece(&block)) use_piece(*piece, operand);
}

void WorkCall::use_piece(model::Piece& piece, const model::Operand& operand) {
  if (model::Block* whole = piece.whole()) whole->note(order(), {moment_, operand.work});
  piece.note_queue(*queue_, moment_);
  if (piece.has_former_uses() && operand.work.doubt <= Doubt::in_struct) check_former_uses(piece, operand.work.doubt);
}

void WorkCall::check_former_uses(model::Piece& piece, Doubt doubt) {
  const std::vector<model::FormerUse> uses = piece.take_former_uses();
  tell(checks::PieceReused{uses, *queue_, doubt, [&](model::Moment moment) { return stream_is_idle(moment); }});
}

void WorkCall::write_on_host(const model::Operand& operand) {
  model::Block& block = *operand.found.block;
  const checks::BlockPart part = operand.extent != 0 ? checks::BlockPart::of(block, operand.address, operand.extent)
                                                     : checks::BlockPart::all_of(block);
  tell(checks::HostMemoryWritten{part, {moment_, operand.work}});
}

void WorkCall::name_in_capture(const model::Operand& operand) { name_in_graph(*this, captured_into_, operand); }

void WorkCall::name_released(const model::Operand& operand) {
  model::Block& block = *operand.found.block;
  const model::Subject subject = block.subject();
  const bool swept = block.was_swept();
  // The driver refuses such a copy, and that failure has a check of its own.
  if (swept && operand.work.kind != WorkKind::kernel) return;
  if (may_be_no_use(operand.address, block)) return;
  if (model::as_piece(&block) != nullptr) {
    // It is for the whole pool, or a large part of it.
    if (operand.extent > block.end() - operand.address)
      return use({.found = {&model::whole_of(block), true}, .work = operand.work});
  } else if (has_unseen_owner(operand.address, subject)) {
    return tracker().blocks().forget(block);
  }
  if (subject.released != 0) use_released(subject, operand.work, swept);
}

bool WorkCall::may_be_no_use(uint64_t address, model::Block& released) {
  // Code that counts from 1 keeps a pointer just before its array.
  constexpr uint64_t kLargestElement = 16;
  if (released.end() - address <= kLargestElement && find(released.end()).live) return true;
  const auto is_pending_release = [&](model::Access access) {
    return access.work.kind == WorkKind::none && !order().is_finished(access.moment);
  };
  return released.find_access(is_pending_release).has_value();
}

// The driver makes some allocations for itself, and the host can be given addresses that the driver has let go of.
bool WorkCall::has_unseen_owner(uint64_t address, const model::Subject& released) {
  constexpr uint64_t kDriversPage = 2 << 20;
  // It knows memory from cudaMalloc until a free in a stream has run.
  if (const AddressRange known = range_around(address); known.bytes != 0)
    return released.resource != Resource::device_memory || known.start != released.address ||
           known.bytes != released.bytes;
  if (!system::is_readable(address)) return false;
  const uint64_t page = address / kDriversPage * kDriversPage;
  return !model::is_addressable_on_host(released.resource) ||
         !tracker().blocks().any_live_within(released.resource, page, page + kDriversPage);
}

void WorkCall::use_released(model::Subject subject, ledger::Work work, bool swept) {
  const auto is_same = [&](const checks::PendingFault& fault) { return fault.key.value == subject.address; };
  if (std::ranges::any_of(pending_, is_same)) return;
  if (work.kind == WorkKind::kernel && work.doubt != Doubt::unlearned && tracker().is_base_of_mapped_range(subject))
    work.doubt = Doubt::range_base;
  subject.use = {.work = work, .stream = queue_->facts().stream};
  tell(checks::ReleasedMemoryNamed{subject, swept, moment_, pending_});
}

void WorkCall::answer(CUresult status, bool faults_stand) {
  // Work that was refused will never be waited for.
  if (status != CUDA_SUCCESS && queue_ != nullptr) order().signal_unseen(*queue_);
  const Outcome outcome = interpret(status).outcome;
  for (checks::PendingFault& fault : pending_) {
    fault.certain = outcome == Outcome::success || outcome == Outcome::gpu_fault ||
                    (faults_stand && outcome != Outcome::no_context);
    tell(checks::Answered{fault, {Outcome::other, status}});
  }
}

}  // namespace gpuleak::hooks
