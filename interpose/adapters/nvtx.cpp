#include "interpose/adapters/nvtx.h"

#include "interpose/adapters/pieces.h"
#include "interpose/recorder/options.h"

namespace gpuleak::adapters {
namespace {

// NVTX's own types, as far as they are read. Toolkits before 12.8 lack their header.
struct NvtxVersion {
  uint16_t compatibility;
  uint16_t size;
};
struct NvtxRange {
  size_t bytes;
  uint64_t address;
};
struct NvtxHeap {
  NvtxVersion version;
  uint32_t reserved;
  uint32_t usage;
};
struct NvtxList {
  size_t count;
  size_t stride;
  const std::byte* first;

  template <class Item>
  Item at(size_t index) const {
    Item item{};
    std::memcpy(&item, first + index * std::max(stride, sizeof item), sizeof item);
    return item;
  }
  size_t size() const { return first != nullptr ? count : 0; }
};
struct NvtxNewRegions {
  NvtxVersion version;
  uint32_t type;
  uint64_t heap;
  NvtxList ranges;
  uint64_t* handles;
};
struct NvtxRegions {
  NvtxVersion version;
  uint32_t type;
  NvtxList list;
};
struct NvtxSegment {
  size_t number;
  size_t slot_count;
  void** slots;
};
struct NvtxModule {
  uint16_t version;
  uint16_t size;
  uint16_t number;
  uint16_t compatibility;
  size_t segment_count;
  NvtxSegment* segments;
};

constexpr uint32_t kByAddress = 1;
constexpr uint32_t kByHandle = 2;
enum NvtxSlot : size_t { add_heap, remove_heap, reset_heap, add_regions, resize_regions, remove_regions, kNvtxSlots };

constinit std::atomic<int (*)(NvtxModule*)> profilers_entry{nullptr};
constinit std::array<std::atomic<void*>, kNvtxSlots> profilers_slots{};

// False if no profiler listens to it.
template <class... Args>
bool tell_profiler(NvtxSlot slot, Args... args) {
  void* function = profilers_slots[slot];
  if (function != nullptr) reinterpret_cast<void (*)(Args...)>(function)(args...);
  return function != nullptr;
}

void record_annotation(recorder::CallName& name, const std::function<void(recorder::Call&)>& work) {
  if (recorder::this_thread.busy) return;
  recorder::Call call(name);
  call.record([&] { work(call); });
}

// Odd and large, so that it is no other adapter's pool, and no address.
uint64_t number_for(uint64_t handle) { return model::mix(handle + 1) | uint64_t{1} << 63 | 1; }

uint64_t hear_new_heap(void* domain, const NvtxHeap* description) {
  static constinit recorder::CallName name{"nvtxMemHeapRegister"};
  static constinit std::atomic<uint64_t> heaps{0};
  constexpr uint32_t kLayout = 2;
  void* profilers = profilers_slots[add_heap];
  const uint64_t heap =
      profilers != nullptr ? reinterpret_cast<decltype(&hear_new_heap)>(profilers)(domain, description) : ++heaps;
  record_annotation(name, [&](recorder::Call& call) {
    // Its regions describe the parts of one buffer, and nobody releases them.
    if (description != nullptr && description->usage == kLayout) call.recorder().aliases.add(number_for(heap), 1);
  });
  return heap;
}

template <NvtxSlot kSlot>
void hear_end_of_heap(void* domain, uint64_t heap) {
  static constinit recorder::CallName name{kSlot == remove_heap ? "nvtxMemHeapUnregister" : "nvtxMemHeapReset"};
  record_annotation(name, [&](recorder::Call& call) {
    if (kSlot == remove_heap) call.recorder().aliases.take(number_for(heap));
    empty_pool(call, number_for(heap), kSlot == remove_heap);
  });
  tell_profiler(kSlot, domain, heap);
}

void hear_new_regions(void* domain, const NvtxNewRegions* batch) {
  static constinit recorder::CallName name{"nvtxMemRegionsRegister"};
  const bool has_handles = tell_profiler(add_regions, domain, batch);
  if (batch == nullptr || batch->type != kByAddress) return;
  uint64_t* handles = batch->version.size >= sizeof *batch ? batch->handles : nullptr;
  for (size_t i = 0; i < batch->ranges.size(); ++i) {
    const auto range = batch->ranges.at<NvtxRange>(i);
    if (handles != nullptr && !has_handles) handles[i] = range.address;
    record_annotation(name, [&](recorder::Call& call) {
      model::Aliases& aliases = call.recorder().aliases;
      if (aliases.has(number_for(batch->heap))) return;
      if (handles != nullptr && has_handles) aliases.add(handles[i], range.address);
      hand_out(call, {number_for(batch->heap), range.address, range.bytes});
    });
  }
}

void hear_new_sizes(void* domain, const NvtxRegions* batch) {
  static constinit recorder::CallName name{"nvtxMemRegionsResize"};
  tell_profiler(resize_regions, domain, batch);
  if (batch == nullptr || batch->type != kByAddress) return;
  record_annotation(name, [&](recorder::Call& call) {
    for (size_t i = 0; i < batch->list.size(); ++i) {
      const auto range = batch->list.at<NvtxRange>(i);
      resize(call, range.address, range.bytes);
    }
  });
}

void hear_end_of_regions(void* domain, const NvtxRegions* batch) {
  static constinit recorder::CallName name{"nvtxMemRegionsUnregister"};
  record_annotation(name, [&](recorder::Call& call) {
    for (size_t i = 0; batch != nullptr && i < batch->list.size(); ++i) {
      const auto given = batch->list.at<uint64_t>(i);
      const bool is_profilers = batch->type == kByHandle && profilers_slots[add_regions] != nullptr;
      take_back(call, model::Pieces::kAnyPool, is_profilers ? call.recorder().aliases.take(given) : given);
    }
  });
  tell_profiler(remove_regions, domain, batch);
}

int enter_extension(NvtxModule* module) {
  constexpr uint16_t kMemoryModule = 1;
  constexpr uint16_t kKnownMajorVersion = 1;
  const auto profiler = profilers_entry.load();
  const int status = profiler != nullptr ? profiler(module) : 0;
  if (module->number != kMemoryModule || module->compatibility >> 8 != kKnownMajorVersion ||
      module->segment_count == 0 || module->segments->slot_count < kNvtxSlots)
    return status;
  const std::span slots(module->segments->slots, module->segments->slot_count);
  if (status == 0) std::ranges::fill(slots, nullptr);
  const std::array<void*, kNvtxSlots> ours{
      reinterpret_cast<void*>(hear_new_heap),
      reinterpret_cast<void*>(hear_end_of_heap<remove_heap>),
      reinterpret_cast<void*>(hear_end_of_heap<reset_heap>),
      reinterpret_cast<void*>(hear_new_regions),
      reinterpret_cast<void*>(hear_new_sizes),
      reinterpret_cast<void*>(hear_end_of_regions),
  };
  constexpr uintptr_t kDisabled = 1;
  for (size_t slot = 0; slot < kNvtxSlots; ++slot) {
    void* theirs = std::exchange(slots[slot], ours[slot]);
    if (reinterpret_cast<uintptr_t>(theirs) > kDisabled && theirs != ours[slot]) profilers_slots[slot] = theirs;
  }
  return 1;
}

}  // namespace

char* nvtx_tool() {
  char* tool = nullptr;
  if (!recorder::this_thread.busy)
    recorder::shielded(nullptr, [&] { tool = recorder::options().pools ? loader::own_name() : nullptr; });
  return tool;
}

void* listen_before_nvtx_tool(void* entry) {
  // Another comes from a tool that passes events on to others.
  auto* given = reinterpret_cast<int (*)(NvtxModule*)>(entry);
  int (*known)(NvtxModule*) = nullptr;
  if (!profilers_entry.compare_exchange_strong(known, given) && known != given) return entry;
  return reinterpret_cast<void*>(enter_extension);
}

}  // namespace gpuleak::adapters
