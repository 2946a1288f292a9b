#include "interpose/adapters/pytorch.h"

#include "interpose/adapters/pieces.h"
#include "interpose/loader/lookup.h"
#include "interpose/recorder/options.h"

namespace gpuleak::adapters {
namespace {

constexpr int8_t kCudaDevice = 1;
constexpr uint64_t kTorchPool = 1;

// A recorder's generation above the id of the frames in its ledger.
constinit std::atomic<uint64_t> backward_caller{0};

// c10::DataPtr, with libstdc++'s unique_ptr. Its destructor makes it come back through a pointer, as the real one does.
struct DataPtr {
  void* data;
  void (*deleter)(void*);
  void* context;
  TorchDevice device;
  ~DataPtr() {}  // NOLINT(modernize-use-equals-default)
};
using Allocate = DataPtr(void* allocator, size_t bytes);

constinit std::atomic<Allocate*> allocate_pinned{nullptr};
constinit std::atomic<void (*)(void*)> delete_pinned{nullptr};

bool is_code(const void* address) {
  const auto module = loader::module_at(address);
  return module && (module->permissions_at(address) & PF_X) != 0;
}

void hear_pinned_release(void* context) {
  static constinit recorder::CallName name{"the pinned allocator"};
  if (!recorder::this_thread.busy) {
    recorder::Call call(name);
    call.record([&] {
      if (const uint64_t address = call.recorder().aliases.take(reinterpret_cast<uint64_t>(context)))
        take_back_from_framework(call, Resource::pinned_tensor, address);
    });
  }
  delete_pinned.load()(context);
}

DataPtr hear_pinned_tensor(void* allocator, size_t bytes) {
  static constinit recorder::CallName name{"the pinned allocator"};
  DataPtr tensor = allocate_pinned.load()(allocator, bytes);
  if (tensor.data == nullptr || tensor.context == nullptr || recorder::this_thread.busy) return tensor;
  recorder::Call call(name);
  call.record([&] {
    // A word that is no code means another layout.
    if (delete_pinned == nullptr && is_code(reinterpret_cast<void*>(tensor.deleter))) delete_pinned = tensor.deleter;
    if (tensor.deleter != delete_pinned) return;
    const auto address = reinterpret_cast<uint64_t>(tensor.data);
    call.recorder().aliases.add(reinterpret_cast<uint64_t>(tensor.context), address);
    tensor.deleter = hear_pinned_release;
    lend_backward_frames(call);
    hand_out(call, {kTorchPool, address, bytes, Resource::pinned_tensor, true});
  });
  return tensor;
}

}  // namespace

void hear_tensor(recorder::CallName& name, void* tensor, int64_t bytes, size_t used, size_t reserved,
                 TorchDevice device) {
  if (device.type != kCudaDevice || device.index < 0 || tensor == nullptr) return;
  recorder::Recorder* recorder = recorder::Recorder::current();
  if (recorder == nullptr || recorder::this_thread.busy) return;
  const auto note_usage = [&](uint64_t now) {
    if (bytes > 0 || !recorder->stacks.python_is_ending())
      recorder->reserves.set(PoolKind::pytorch, device.index, {reserved, used}, now);
  };
  if (!recorder->tracks_tensors) return recorder::shielded(recorder, [&] { note_usage(system::coarse_now()); });
  const auto address = reinterpret_cast<uint64_t>(tensor);
  recorder->tracker.blocks().pieces().expect_soon(address);
  recorder::Call call(name);
  call.record([&] {
    note_usage(call.time());
    lend_backward_frames(call);
    if (bytes < 0) return take_back_from_framework(call, Resource::tensor, address);
    hand_out(call, {kTorchPool, address, static_cast<uint64_t>(bytes), Resource::tensor, true, device.index});
  });
}

void hear_no_tensor(recorder::CallName& name, int64_t bytes, size_t used, size_t reserved, TorchDevice device) {
  if (device.type != kCudaDevice || device.index < 0 || recorder::this_thread.busy) return;
  recorder::Call call(name);
  call.record([&] {
    lend_backward_frames(call);
    const record::PoolUsage gpu = call.recorder().devices.latest(device.index);
    call.tell(checks::AllocationFailed{.resource = Resource::tensor,
                                       .device = device.index,
                                       .request = static_cast<uint64_t>(bytes),
                                       .gpu_free = gpu.reserved - gpu.used,
                                       .gpu_total = gpu.reserved,
                                       .tensor_pool = {reserved, used}});
  });
}

void hear_host_allocator(recorder::CallName& /*name*/, int8_t device_type, void* allocator, uint8_t /*priority*/) {
  if (device_type != kCudaDevice || allocator == nullptr || recorder::this_thread.busy) return;
  recorder::shielded(nullptr, [&] {
    if (!recorder::options().tensors || allocate_pinned != nullptr) return;
    // After the two destructors. The function that follows it shows that the table has the layout that is known.
    constexpr size_t kAllocate = 2;
    void** table = *static_cast<void***>(allocator);
    const loader::Definitions next =
        loader::definitions_behind_us("_ZNK3c109Allocator18is_simple_data_ptrERKNS_7DataPtrE");
    const auto module = loader::module_at(table);
    if (!module || next.count == 0 || table[kAllocate + 1] != next.first) return;
    allocate_pinned = reinterpret_cast<Allocate*>(table[kAllocate]);
    loader::rebind(*module, &table[kAllocate], reinterpret_cast<void*>(hear_pinned_tensor));
  });
}

void lend_backward_frames(recorder::Call& call) {
  const uint64_t caller = backward_caller.load(std::memory_order_relaxed);
  if (caller >> 32 == call.recorder().generation) call.lend_python_frames(static_cast<ledger::Id>(caller));
}

BackwardPass::BackwardPass(recorder::CallName& /*name*/) {
  recorder::with_recorder([&](recorder::Recorder& recorder) {
    gate_ = &recorder.autograd_gate;
    gate_->begin_pass();
    recorder::ThreadState& state = recorder.threads.current();
    ++state.thread.account.progress.turns;
    const ledger::Id frames = recorder.stacks.python_frames(state.workspace);
    if (frames == 0) return;
    own_ = uint64_t{recorder.generation} << 32 | frames;
    outer_ = backward_caller.exchange(own_);
  });
}

BackwardPass::~BackwardPass() {
  if (gate_ != nullptr) gate_->end_pass();
  if (own_ != 0) backward_caller.compare_exchange_strong(own_, outer_);
}

}  // namespace gpuleak::adapters
