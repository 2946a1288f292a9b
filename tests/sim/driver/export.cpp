// cuGetProcAddress: picks among the exported variants of a call.
#include "tests/sim/driver/export.h"

#include <algorithm>
#include <string_view>

namespace sim {
namespace {

constexpr int kDriverVersion = std::max(CUDA_VERSION, 13000);

constinit const ExportedCall* exported_calls = nullptr;

bool is_variant_of(std::string_view symbol, std::string_view name) {
  return symbol.starts_with(name) && symbol.substr(0, symbol.find('_')) == name;
}

bool is_per_thread(std::string_view symbol) { return symbol.ends_with("_ptsz") || symbol.ends_with("_ptds"); }

CUresult get_proc_address(const char* name, void** out, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* outcome) {
  if (!name || !out || version > kDriverVersion) return CUDA_ERROR_INVALID_VALUE;
  const bool wants_per_thread = (flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != 0;
  const std::string_view wanted = name;
  const ExportedCall* best = nullptr;
  auto result = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  for (const ExportedCall* call = exported_calls; call; call = call->next) {
    if (!is_variant_of(call->symbol, wanted)) continue;
    result = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
    const bool per_thread = is_per_thread(call->symbol);
    if (call->since > version || (per_thread && !wants_per_thread)) continue;
    if (!best || call->since > best->since || (call->since == best->since && per_thread)) best = call;
  }
  *out = best ? best->address : nullptr;
  store_if_wanted(outcome, best ? CU_GET_PROC_ADDRESS_SUCCESS : result);
  return CUDA_SUCCESS;
}

CUresult get_proc_address_v1(const char* name, void** out, int version, cuuint64_t flags) {
  return get_proc_address(name, out, version, flags, nullptr);
}

CUresult get_version(int* out) { return store(out, kDriverVersion); }

}  // namespace

ExportedCall::ExportedCall(const char* symbol, int since, void* address) noexcept
    : symbol(symbol), since(since), address(address), next(exported_calls) {
  exported_calls = this;
}

SIM_EXPORT(cuGetProcAddress, 11030, always, get_proc_address_v1);
SIM_EXPORT(cuGetProcAddress_v2, 12000, always, get_proc_address);
SIM_EXPORT(cuDriverGetVersion, 2020, always, get_version);

}  // namespace sim
