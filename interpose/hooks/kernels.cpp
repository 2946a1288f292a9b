#include "interpose/hooks/kernels.h"

#include "interpose/hooks/query.h"

namespace gpuleak::hooks {
namespace {

// The runtime launches a CUkernel where the signature says CUfunction, and each has questions of its own.
struct KernelQueries {
  Query<CUresult (*)(CUfunction, size_t, size_t*, size_t*)> parameter;
  Query<CUresult (*)(const char**, CUfunction)> name;
};
constinit std::array<KernelQueries, 2> ask_kernel;

std::vector<model::Parameter> parameters_of(const KernelQueries& queries, CUfunction handle) {
  std::vector<model::Parameter> parameters;
  for (size_t offset = 0, bytes = 0; queries.parameter(handle, parameters.size(), &offset, &bytes);) {
    if (!may_read_unset_bytes && bytes != sizeof(uint64_t)) bytes = 0;
    parameters.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(bytes)});
  }
  return parameters;
}

[[gnu::noinline]] model::Kernel* describe_kernel(WorkCall& call, CUfunction handle) {
  std::unordered_map<uint64_t, model::Kernel>& kernels = call.worker().kernels;
  if (const auto known = kernels.find(bits_of(handle)); known != kernels.end()) return &known->second;
  for (const KernelQueries& queries : ask_kernel) {
    size_t offset = 0;
    size_t bytes = 0;
    const CUresult status = queries.parameter.status(handle, size_t{0}, &offset, &bytes);
    const bool too_old = status == CUDA_ERROR_NOT_SUPPORTED;
    // A kernel with no parameters has no first one.
    if (status != CUDA_SUCCESS && status != CUDA_ERROR_INVALID_VALUE && !too_old) continue;
    if (too_old) ledger::publish(call.recorder().ledger.header().kernel_arguments_unseen, 1);
    const char* name = nullptr;
    const ledger::Id text = queries.name(&name, handle) && name != nullptr ? call.recorder().ledger.text(name) : 0;
    return &kernels.try_emplace(bits_of(handle), text, parameters_of(queries, handle)).first->second;
  }
  return nullptr;
}

// A paged cache gives its kernels the base of its pool, with a table of the pieces that they may touch.
model::Operand with_doubt_of_base(model::Operand operand) {
  const model::Piece* piece = model::as_piece(operand.found.block);
  if (piece == nullptr || piece->by_framework() || operand.work.doubt == Doubt::unlearned) return operand;
  const model::Block* whole = piece->whole();
  if (whole != nullptr && whole->start() == operand.address && whole->is_often_cut())
    operand.work.doubt = Doubt::range_base;
  return operand;
}

}  // namespace

void find_kernel_queries() {
  ask_kernel[0].parameter.find("cuFuncGetParamInfo");
  ask_kernel[0].name.find("cuFuncGetName");
  ask_kernel[1].parameter.find("cuKernelGetParamInfo");
  ask_kernel[1].name.find("cuKernelGetName");
}

model::KernelArguments KernelLaunch::arguments() const {
  if (parameters != nullptr || extra == nullptr) return {.each = parameters};
  const std::byte* buffer = nullptr;
  const size_t* bytes = nullptr;
  for (void** option = extra; option[0] != CU_LAUNCH_PARAM_END; option += 2) {
    if (option[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = static_cast<const std::byte*>(option[1]);
    } else if (option[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) {
      bytes = static_cast<const size_t*>(option[1]);
    } else {
      return {};
    }
  }
  if (buffer == nullptr || bytes == nullptr) return {};
  return {.packed = {buffer, *bytes}};
}

model::Kernel* kernel_of(WorkCall& call, CUfunction handle) {
  model::Worker& worker = call.worker();
  if (const uint64_t unloads = call.recorder().code_unloads; unloads != worker.code_unloads) [[unlikely]] {
    worker.recent_kernels = {};
    worker.kernels.clear();
    worker.code_unloads = unloads;
  }
  model::Worker::RecentKernel& recent = worker.recent_kernels[model::mix(bits_of(handle)) >> 56];
  if (recent.handle != bits_of(handle) || recent.kernel == nullptr) [[unlikely]]
    recent = {bits_of(handle), handle != nullptr ? describe_kernel(call, handle) : nullptr};
  return recent.kernel;
}

[[gnu::flatten]] bool submit_launch(WorkCall& call, CUstream stream, const KernelLaunch& launch) {
  if (!call.submit(stream)) return true;
  model::Kernel* kernel = kernel_of(call, launch.handle);
  if (kernel == nullptr) return false;
  model::Queue* queue = call.queue();
  if (queue != nullptr) queue->note_launch(call.moment(), kernel->work());
  const auto numbering = [&] { return queue != nullptr ? queue->facts().numbering : call.numbering(); };
  using enum model::Kernel::Scope;
  const auto scope = queue == nullptr ? all : (call.order().in_one_stream() ? one_stream : several_streams);
  kernel->scan(launch.arguments(), call.tracker().blocks(), call.worker().blocks, scope, numbering,
               [&](const model::Operand& operand) { call.name(with_doubt_of_base(operand)); });
  return true;
}

}  // namespace gpuleak::hooks
