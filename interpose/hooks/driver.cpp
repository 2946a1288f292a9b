#include "interpose/hooks/driver.h"

#include <dlfcn.h>

#include "interpose/adapters/googletest.h"
#include "interpose/hooks/driver_pools.h"
#include "interpose/hooks/graph_nodes.h"
#include "interpose/hooks/kernels.h"
#include "interpose/hooks/query.h"
#include "interpose/loader/lookup.h"
#include "interpose/reach/foreign_blocks.h"
#include "interpose/system/hex.h"

namespace gpuleak::hooks {
namespace {

constinit struct {
  Query<PFN_cuDriverGetVersion_v2020> version;
  Query<PFN_cuCtxGetCurrent_v4000> current;
  Query<PFN_cuCtxGetId_v12000> context_id;
  Query<PFN_cuCtxGetDevice_v2000> device;
  Query<PFN_cuDevicePrimaryCtxGetState_v7000> primary_state;
  Query<PFN_cuDeviceGetUuid_v11040> uuid;
  Query<PFN_cuDeviceGetName_v2000> name;
  Query<PFN_cuDeviceTotalMem_v3020> total_memory;
  Query<PFN_cuMemGetInfo_v3020> memory;
  Query<PFN_cuDeviceGetMemPool_v11020> pool;
  Query<PFN_cuMemPoolGetAttribute_v11020> pool_attribute;
  Query<PFN_cuMemGetAddressRange_v3020> range;
  Query<PFN_cuStreamGetCaptureInfo_v11030> capture;
  Query<PFN_cuThreadExchangeStreamCaptureMode_v10010> exchange_capture_mode;
  Query<PFN_cuStreamQuery_v2000> stream_idle;
  Query<PFN_cuStreamGetCtx_v9020> stream_context;
  Query<PFN_cuDevicePrimaryCtxRetain_v7000> retain_primary;
  Query<PFN_cuDevicePrimaryCtxRelease_v11000> release_primary;
  Query<CUresult (*)(CUcontext*, void*)> context_of_green;
} ask;

void find_queries() {
  ask.current.find("cuCtxGetCurrent");
  ask.context_id.find("cuCtxGetId");
  ask.device.find("cuCtxGetDevice");
  ask.primary_state.find("cuDevicePrimaryCtxGetState");
  ask.uuid.find("cuDeviceGetUuid_v2");
  ask.uuid.find("cuDeviceGetUuid");
  ask.name.find("cuDeviceGetName");
  ask.total_memory.find("cuDeviceTotalMem_v2");
  ask.memory.find("cuMemGetInfo_v2");
  ask.pool.find("cuDeviceGetMemPool");
  ask.pool_attribute.find("cuMemPoolGetAttribute");
  ask.range.find("cuMemGetAddressRange_v2");
  ask.capture.find("cuStreamGetCaptureInfo_v2");
  ask.exchange_capture_mode.find("cuThreadExchangeStreamCaptureMode");
  ask.stream_idle.find("cuStreamQuery");
  ask.stream_context.find("cuStreamGetCtx");
  ask.retain_primary.find("cuDevicePrimaryCtxRetain");
  ask.release_primary.find("cuDevicePrimaryCtxRelease_v2");
  ask.context_of_green.find("cuCtxFromGreenCtx");
  find_graph_queries();
  find_kernel_queries();
  find_pool_queries();
  may_read_unset_bytes = !loader::under_valgrind();
  ask.version.find("cuDriverGetVersion");
}

std::string uuid_text(const CUuuid& uuid) {
  const std::string_view bytes(uuid.bytes, sizeof uuid.bytes);
  std::string text = "GPU";
  size_t start = 0;
  for (const size_t length : {4, 2, 2, 2, 6}) {
    text.append(1, '-').append(system::hex(bytes.substr(start, length)));
    start += length;
  }
  return text;
}

[[gnu::noinline]] model::Context* open_context(recorder::Call& call, uint64_t identity) {
  model::Contexts& contexts = call.tracker().contexts();
  if (model::Context* known = contexts.find(identity)) return known;
  CUdevice device = 0;
  if (!ask.device(&device)) return nullptr;
  note_device(call, device, 0);
  return &contexts.open(identity, static_cast<int16_t>(device));
}

}  // namespace

void* driver_function(const char* name) {
  // The handle is never closed, so the driver stays loaded for as long as we may call it.
  static constinit std::atomic<void*> library{nullptr};
  if (library == nullptr) library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) dlerror();
  return loader::quiet_dlsym(library != nullptr ? library.load() : RTLD_NEXT, name);
}

void prepare_for_driver() {
  if (recorder::Recorder::current() == nullptr && !recorder::this_thread.busy)
    recorder::shielded(nullptr, reach::tag_foreign_blocks);
}

void start_recording() {
  if (recorder::Recorder::current() != nullptr && ask.version.exists()) return;
  recorder::shielded(nullptr, [] {
    if (!ask.version.exists()) find_queries();
    recorder::Recorder* recorder = recorder::Recorder::start();
    if (recorder == nullptr) return;
    ask.version(&recorder->ledger.header().driver_version);
    if (recorder->tests.claim_search()) adapters::follow_googletest(*recorder);
  });
}

model::Context* current_context(recorder::Call& call) {
  const uint64_t identity = context_identity(ask.context_id.exists() ? nullptr : current_context_handle());
  if (identity == 0) return nullptr;
  model::Context*& latest = call.state().context;
  if (latest == nullptr || latest->identity.load(std::memory_order_relaxed) != identity)
    latest = open_context(call, identity);
  return latest;
}

CUcontext current_context_handle() {
  CUcontext context = nullptr;
  return ask.current(&context) ? context : nullptr;
}

uint64_t context_identity(CUcontext context) {
  // Before CUDA 12 the handle serves: a reset closes it, and its next use opens it anew.
  if (!ask.context_id.exists()) return reinterpret_cast<uint64_t>(context);
  unsigned long long id = 0;
  return ask.context_id(context, &id) ? id + 1 : 0;
}

uint64_t green_identity(void* green) {
  CUcontext context = nullptr;
  return ask.context_of_green(&context, green) ? context_identity(context) : 0;
}

uint64_t identity_of_retained_primary(CUdevice device) {
  CUcontext primary = nullptr;
  if (!ask.retain_primary(&primary, device)) return 0;
  const uint64_t identity = context_identity(primary);
  ask.release_primary(device);
  return identity;
}

CUcontext context_of_stream(CUstream stream) {
  CUcontext context = nullptr;
  return ask.stream_context(stream, &context) ? context : nullptr;
}

bool primary_context_is_active(CUdevice device) {
  unsigned flags = 0;
  int active = 0;
  return ask.primary_state(device, &flags, &active) && active != 0;
}

void note_device(recorder::Call& call, CUdevice device, ledger::Id opened) {
  recorder::Devices& devices = call.recorder().devices;
  if (devices.known(static_cast<int16_t>(device))) return;
  recorder::DeviceFacts facts;
  if (CUuuid uuid{}; ask.uuid(&uuid, device)) facts.uuid = uuid_text(uuid);
  if (std::array<char, 128> name{}; ask.name(name.data(), static_cast<int>(name.size() - 1), device))
    facts.name = name.data();
  if (size_t total = 0; ask.total_memory(&total, device)) facts.total_bytes = total;
  devices.add(static_cast<int16_t>(device), facts, opened);
}

void sample_device_memory(recorder::Call& call) {
  call.recorder().vmm_memory.forget_closed(call.caller_without_stack(), false);
  call.recorder().resident_memory.sample(call.time());
  const uint64_t start = system::precise_now();
  CUdevice device = -1;
  size_t free = 0;
  size_t total = 0;
  const bool answered = ask.device(&device) && ask.memory(&free, &total);
  if (answered) sample_driver_pools(call, device);
  call.recorder().devices.sampled(static_cast<int16_t>(device), answered ? std::optional(total - free) : std::nullopt,
                                  call.time(), system::precise_now() - start);
}

void describe_pressure(checks::AllocationFailed& failure) {
  CUdevice device = 0;
  size_t free = 0;
  size_t total = 0;
  if (!ask.device(&device) || device != failure.device || !ask.memory(&free, &total)) return;
  failure.gpu_free = free;
  failure.gpu_total = total;
  CUmemoryPool pool = nullptr;
  if (!ask.pool(&pool, device)) return;
  ask.pool_attribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &failure.driver_pool.reserved);
  ask.pool_attribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &failure.driver_pool.used);
}

AddressRange range_around(CUdeviceptr address) {
  CUdeviceptr start = 0;
  size_t bytes = 0;
  return ask.range(&start, &bytes, address) ? AddressRange{start, bytes} : AddressRange{address, 0};
}

Capture capture_of(CUstream stream, bool per_thread_default) {
  if (stream == nullptr && per_thread_default) stream = CU_STREAM_PER_THREAD;
  if (stream == nullptr || stream == CU_STREAM_LEGACY) return {};  // it cannot be captured
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t id = 0;
  CUgraph graph = nullptr;
  if (!ask.capture(stream, &status, &id, &graph, nullptr, nullptr)) return {};
  return {status != CU_STREAM_CAPTURE_STATUS_NONE, status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? graph : nullptr};
}

void without_spoiling_captures(const std::function<void()>& questions) {
  struct Relaxed {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    const bool is_set = ask.exchange_capture_mode(&mode);
    ~Relaxed() {
      if (is_set) ask.exchange_capture_mode(&mode);
    }
  } relaxed;
  if (relaxed.is_set) questions();
}

bool is_idle(CUstream stream) {
  bool idle = false;
  without_spoiling_captures([&] { idle = ask.stream_idle(stream); });
  return idle;
}

}  // namespace gpuleak::hooks
