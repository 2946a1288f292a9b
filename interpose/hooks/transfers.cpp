#include "interpose/hooks/transfers.h"

namespace gpuleak::hooks {
namespace {

enum class Lies : uint8_t { on_gpu, elsewhere, pinned, pageable };

Lies place_of(const model::Operand& operand) {
  if (!operand.found.live) return operand.host_bytes != 0 ? Lies::pageable : Lies::on_gpu;
  const model::Block& block = model::whole_of(*operand.found.block);
  const Resource kind = block.resource();
  if (model::takes_host_memory(kind)) return Lies::pinned;
  return kind == Resource::managed_memory || block.device() == kOnHost ? Lies::elsewhere : Lies::on_gpu;
}

bool host_waits(Lies to, Lies from, bool is_async) {
  if (!is_async) return to != Lies::on_gpu || from != Lies::on_gpu;
  return to == Lies::pageable || (to == Lies::pinned && from >= Lies::pinned);
}

[[gnu::noinline]] void name_later_mappings(WorkCall& call, model::Operand operand) {
  const uint64_t end = operand.address + operand.extent;
  while (operand.found.live && operand.found.block->end() < end) {
    operand.address = operand.found.block->end();
    operand.extent = end - operand.address;
    operand.found = call.find_whole(operand.address);
    call.name(operand);
  }
}

}  // namespace

[[gnu::flatten]] void TransferStep::submit(WorkCall& call, CUstream stream, bool is_async, const Transfer& transfer) {
  if (call.submit(stream)) add(call, transfer, is_async);
}

void TransferStep::submit_in_batch(WorkCall& call, const Transfer& transfer) {
  add(call, transfer, true);
  source_ = {};
}

void TransferStep::add(WorkCall& call, const Transfer& transfer, bool is_async) {
  Lies to = Lies::on_gpu;
  Lies from = Lies::on_gpu;
  model::Block* source = nullptr;
  transfer.for_each_operand(call, [&](const model::Operand& operand) {
    call.name(operand);
    if (operand.found.live && operand.found.block->resource() == Resource::vmm_mapping)
      name_later_mappings(call, operand);
    (operand.is_source ? from : to) = place_of(operand);
    if (operand.is_source) source = operand.found.block;
  });
  if (call.queue() == nullptr) return;
  if (from >= Lies::pinned) call.mark_as_load();
  between_contexts_ = transfer.between_contexts && !is_async;
  if (host_waits(to, from, is_async)) {
    waits_ = true;
    call.tell(checks::Waiting{});
  } else if (from == Lies::pinned && may_read_unset_bytes) {
    source_ = checks::BlockPart::of(*source, transfer.from.address, transfer.bytes);
  }
}

void TransferStep::conclude(WorkCall& call) {
  if (source_.block != nullptr) call.tell(checks::CopyingFromHost{source_, *call.queue(), call.moment()});
  // It comes after all earlier work on both GPUs, and before all later work.
  if (between_contexts_) call.order().excuse_all();
  if (waits_) call.order().finish(*call.queue());
  if (waits_ || between_contexts_) call.tell(checks::Waited{});
}

}  // namespace gpuleak::hooks
