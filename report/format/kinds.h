// The vocabulary of reports. The numbers are stored in ledgers: append, never reorder.
#pragma once
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace gpuleak {

enum class Resource : uint8_t {
  unknown,
  device_memory,
  managed_memory,
  pinned_memory,
  host_registration,
  pool_memory,
  graph_memory,
  memory_pool,
  array,
  texture_object,
  surface_object,
  vmm_allocation,
  vmm_mapping,
  vmm_reservation,
  ipc_mapping,
  stream,
  event,
  graph,
  graph_exec,
  module,
  context,
  library_handle,
  tensor,
};

enum class Kind : uint8_t {
  leak,
  call_after_shutdown,
  release_after_context_destroyed,
  use_after_context_destroyed,
  double_release,
  use_after_release,
  mismatched_release,
  invalid_release,
  failed_release,
  freed_while_imported,
  freed_while_registered,
  use_after_fork,
  growth,
  out_of_memory,
  idle_context,
  live_at_termination,
};

enum class ProcessState : uint8_t { running, exited, terminated };

template <class Enum>
struct Names;

template <>
struct Names<Resource> {
  static constexpr auto all = std::to_array<std::string_view>(
      {"unknown",        "device-memory",  "managed-memory", "pinned-memory",   "host-registration",
       "pool-memory",    "graph-memory",   "memory-pool",    "array",           "texture-object",
       "surface-object", "vmm-allocation", "vmm-mapping",    "vmm-reservation", "ipc-mapping",
       "stream",         "event",          "graph",          "graph-exec",      "module",
       "context",        "library-handle", "tensor"});
};

template <>
struct Names<Kind> {
  static constexpr auto all = std::to_array<std::string_view>(
      {"leak", "call-after-shutdown", "release-after-context-destroyed", "use-after-context-destroyed",
       "double-release", "use-after-release", "mismatched-release", "invalid-release", "failed-release",
       "freed-while-imported", "freed-while-registered", "use-after-fork", "growth", "out-of-memory", "idle-context",
       "live-at-termination"});
};

template <>
struct Names<ProcessState> {
  static constexpr auto all = std::to_array<std::string_view>({"running", "exited", "terminated"});
};

template <class Enum>
concept NamedEnum = requires {
  Names<Enum>::all;
};

template <NamedEnum Enum>
constexpr std::string_view name_of(Enum value) {
  return Names<Enum>::all.at(static_cast<size_t>(value));
}

template <NamedEnum Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  for (size_t i = 0; i < Names<Enum>::all.size(); ++i) {
    if (Names<Enum>::all[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

constexpr size_t kResourceKinds = Names<Resource>::all.size();

// Whether the bytes of this kind take room on the GPU in their own right. Tensors and library handles lie inside
// other allocations, and a mapping shows memory that is counted elsewhere.
constexpr bool occupies_gpu(Resource kind) {
  return kind == Resource::device_memory || kind == Resource::managed_memory || kind == Resource::pool_memory ||
         kind == Resource::graph_memory || kind == Resource::array || kind == Resource::vmm_allocation;
}

}  // namespace gpuleak
