#include "report/model/advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace gpuleak::report {
namespace {

struct Release {
  Resource resource;
  std::string_view acquired_by;  // a part of the call's name; the first row that fits is taken
  std::string_view driver;
  std::string_view runtime{};  // where the runtime has a call of its own
};

constexpr auto kReleases = std::to_array<Release>({
    {Resource::device_memory, "", "cuMemFree", "cudaFree"},
    {Resource::managed_memory, "", "cuMemFree", "cudaFree"},
    {Resource::pinned_memory, "", "cuMemFreeHost", "cudaFreeHost"},
    {Resource::host_registration, "", "cuMemHostUnregister", "cudaHostUnregister"},
    {Resource::pool_memory, "", "cuMemFreeAsync", "cudaFreeAsync"},
    {Resource::graph_memory, "", "cuMemFreeAsync", "cudaFreeAsync"},
    {Resource::memory_pool, "", "cuMemPoolDestroy", "cudaMemPoolDestroy"},
    {Resource::array, "Mipmapped", "cuMipmappedArrayDestroy", "cudaFreeMipmappedArray"},
    {Resource::array, "", "cuArrayDestroy", "cudaFreeArray"},
    {Resource::texture_object, "", "cuTexObjectDestroy", "cudaDestroyTextureObject"},
    {Resource::surface_object, "", "cuSurfObjectDestroy", "cudaDestroySurfaceObject"},
    {Resource::vmm_allocation, "", "cuMemRelease"},
    {Resource::vmm_mapping, "", "cuMemUnmap"},
    {Resource::vmm_reservation, "", "cuMemAddressFree"},
    {Resource::ipc_mapping, "", "cuIpcCloseMemHandle", "cudaIpcCloseMemHandle"},
    {Resource::stream, "", "cuStreamDestroy", "cudaStreamDestroy"},
    {Resource::event, "", "cuEventDestroy", "cudaEventDestroy"},
    {Resource::graph, "", "cuGraphDestroy", "cudaGraphDestroy"},
    {Resource::graph_exec, "", "cuGraphExecDestroy", "cudaGraphExecDestroy"},
    {Resource::module, "Library", "cuLibraryUnload", "cudaLibraryUnload"},
    {Resource::module, "", "cuModuleUnload"},
    {Resource::context, "Primary", "cuDevicePrimaryCtxRelease"},
    {Resource::context, "Green", "cuGreenCtxDestroy"},
    {Resource::context, "", "cuCtxDestroy"},
    {Resource::library_handle, "cublasLt", "cublasLtDestroy"},
    {Resource::library_handle, "cublas", "cublasDestroy"},
    {Resource::library_handle, "cudnn", "cudnnDestroy"},
    {Resource::library_handle, "cufft", "cufftDestroy"},
    {Resource::library_handle, "cusparse", "cusparseDestroy"},
    {Resource::library_handle, "cusolverSp", "cusolverSpDestroy"},
    {Resource::library_handle, "cusolverDn", "cusolverDnDestroy"},
    {Resource::library_handle, "curand", "curandDestroyGenerator"},
    {Resource::library_handle, "nccl", "ncclCommDestroy"},
});

std::string leak_advice(const Finding& finding, const std::string& release) {
  if (finding.resource == Resource::tensor)
    return "nothing, unless it grows: Python programs leave their tensors to the exit";
  if (finding.severity == Severity::note) return "nothing: holding one until the end is usual";
  const std::string how = release.empty() ? "release it" : "call " + release;
  if (finding.stacks.released)
    return fmt::format("{} before {} destroys its context", how, finding.stacks.released->call);
  return how + " when it is no longer needed";
}

std::string library_advice(const Finding& finding) {
  if (finding.kind == Kind::growth)
    return fmt::format("check that what you ask of {} here is released or reused", finding.owner);
  if (is_about_holding(finding.kind)) return fmt::format("nothing: {} holds this for itself", finding.owner);
  if (finding.severity != Severity::error) {
    return fmt::format("this is {}'s doing, not your code's: report it there, or suppress it", finding.owner);
  }
  if (finding.kind == Kind::call_after_shutdown)
    return fmt::format("make this call to {} before main returns", finding.owner);
  return fmt::format("finish with {} before you release what it uses or reset the device", finding.owner);
}

}  // namespace

std::string release_call(Resource resource, std::string_view acquired_by) {
  const auto found = std::ranges::find_if(kReleases, [&](const Release& row) {
    return row.resource == resource && acquired_by.find(row.acquired_by) != std::string_view::npos;
  });
  if (found == kReleases.end()) return {};
  return std::string(acquired_by.starts_with("cuda") && !found->runtime.empty() ? found->runtime : found->driver);
}

std::string advice(const Finding& finding) {
  const bool same_for_libraries =
      finding.kind == Kind::out_of_memory || finding.kind == Kind::idle_context || finding.kind == Kind::use_after_fork;
  if (finding.owner != kApplication && !same_for_libraries) return library_advice(finding);
  const std::string release =
      finding.stacks.acquired ? release_call(finding.resource, finding.stacks.acquired->call) : "";
  switch (finding.kind) {
    case Kind::leak: return leak_advice(finding, release);
    case Kind::call_after_shutdown:
      return finding.stacks.acquired ? "free it before main returns, or leave it to the end of the process"
                                     : "make this call before main returns";
    case Kind::release_after_context_destroyed:
      return "release it before the context is destroyed or reset, or drop the reset";
    case Kind::use_after_context_destroyed: return "create it again after the reset, or finish with it before";
    case Kind::double_release: return "give it one owner, and clear the pointer or handle once it is released";
    case Kind::use_after_release: return "release it only after its last use";
    case Kind::mismatched_release:
      return release.empty() ? "release it with the call that matches its acquisition" : "release it with " + release;
    case Kind::invalid_release: return "pass the very pointer or handle that CUDA returned";
    case Kind::failed_release:
      return finding.phase == Phase::host_callback
                 ? "CUDA may not be called from a host callback: release it from another thread"
                 : "check this call's result; an earlier fault, such as a kernel's, makes later calls fail";
    case Kind::freed_while_imported:
      return "have every importer close its handle, and wait for that, before the owner frees or exits";
    case Kind::freed_while_registered:
      return fmt::format("call {} before the memory goes back to the system",
                         release.empty() ? "cudaHostUnregister" : release);
    case Kind::use_after_fork:
      return "fork before the first CUDA call, or exec in the child (in Python, the spawn start method)";
    case Kind::growth: return "release or reuse these in each step, or put a limit on what is kept";
    case Kind::out_of_memory: return "ask for less, or release the largest holders first";
    case Kind::idle_context:
      return "call cudaSetDevice before any other CUDA call in each thread, or set CUDA_VISIBLE_DEVICES for each rank";
    case Kind::live_at_termination: return "no leak is implied: the process ended before it could release this";
  }
  return {};
}

}  // namespace gpuleak::report
