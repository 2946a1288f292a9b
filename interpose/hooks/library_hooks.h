// Handles of cuBLAS, cuFFT, NCCL and their kin. What is acquired while one is made lies inside it.
#pragma once
#include <tuple>

#include "interpose/hooks/driver_hook.h"

namespace gpuleak::hooks {

// The libraries' headers are not needed: every other parameter is passed on as one machine word.
template <class First, size_t... kIndices>
auto library_call(std::index_sequence<kIndices...>) -> int (*)(First, decltype(kIndices)...);
template <class First, size_t kOthers>
auto library_call() -> decltype(library_call<First>(std::make_index_sequence<kOthers>()));

struct NcclId {
  std::array<char, 128> bytes;
};
using NcclInitRank = int (*)(void**, int, NcclId, int);
using NcclInitRankConfig = int (*)(void**, int, NcclId, int, void*);
using NcclInitAll = int (*)(void**, int, const int*);
using NcclSplit = int (*)(void*, int, int, void**, void*);

// The address under which a new handle is kept. cuFFT's are small numbers, which each release hands out for itself.
inline uint64_t new_handle_address(void* handle, const void* /*function*/) { return bits_of(handle); }
uint64_t new_handle_address(int plan, const void* function);
// The address under which a handle that is passed to `function` was kept.
inline uint64_t handle_address(recorder::Call& /*call*/, void* handle, const void* /*function*/) {
  return bits_of(handle);
}
uint64_t handle_address(recorder::Call& call, int plan, const void* function);

uint32_t new_handle_number();
void hold_handle(recorder::Call& call, uint64_t address, uint32_t number);

class InsideHandle {
 public:
  explicit InsideHandle(uint32_t number) : outer_(std::exchange(recorder::this_thread.library_handle, number)) {}
  ~InsideHandle() { recorder::this_thread.library_handle = outer_; }
  InsideHandle(const InsideHandle&) = delete;
  InsideHandle& operator=(const InsideHandle&) = delete;

 private:
  uint32_t outer_;
};

struct LibraryHook : BasicHook {
  static constexpr Binding kBinding = Binding::caller;
  static constexpr int kStatusIfUndefined = 1;

  // A handle that one library makes inside another's is part of that one.
  static bool is_nested() { return recorder::this_thread.busy || recorder::this_thread.library_handle != 0; }
};

struct CreatesHandle : LibraryHook {
  static bool accepts(int status) { return status == 0; }
  static auto handles_of(auto* output, const auto&... /*others*/) { return std::span(output, 1); }

  template <class Hook, class... Args>
  static int run(Row& row, const void* /*origin*/, int (*real)(Args...), Args... args) {
    if (is_nested()) return real(args...);
    recorder::Call call(row.name);
    call.record([&] { call.caller(); });
    const uint32_t number = new_handle_number();
    const int status = (InsideHandle(number), real(args...));
    if (!Hook::accepts(status)) return status;
    start_recording();
    call.join_recorder();
    call.record([&] {
      uint32_t contents = number;  // of several handles, the first stands for what they share
      for (const auto handle : Hook::handles_of(args...)) {
        const uint64_t address = new_handle_address(handle, reinterpret_cast<void*>(real));
        hold_handle(call, address, std::exchange(contents, new_handle_number()));
      }
    });
    return status;
  }
};

template <size_t kOutputIndex>
struct CreatesCommunicator : CreatesHandle {
  static constexpr int kInProgress = 7;
  static bool accepts(int status) { return status == 0 || status == kInProgress; }
  static std::span<void*> handles_of(const auto&... args) {
    void** output = std::get<kOutputIndex>(std::tie(args...));
    return {output, output != nullptr ? 1U : 0U};
  }
};

struct CreatesCommunicators : CreatesHandle {
  static std::span<void*> handles_of(void** outputs, int count, const int* /*devices*/) {
    return {outputs, static_cast<size_t>(count)};
  }
};

struct FillsHandle : LibraryHook {
  template <class Hook, class... Args>
  static int run(Row& row, const void* /*origin*/, int (*real)(int, Args...), int plan, Args... args) {
    if (is_nested()) return real(plan, args...);
    recorder::Call call(row.name);
    uint32_t number = 0;
    call.record([&] {
      const Key key(Resource::library_handle, handle_address(call, plan, reinterpret_cast<void*>(real)));
      call.tracker().amend(key, [&](const ledger::Slot& slot) { number = slot.handle; });
    });
    return InsideHandle(number), real(plan, args...);
  }
};

// Whatever the library answers, the caller has done its part.
struct DestroysHandle : LibraryHook {
  template <class Hook, class Handle>
  static int run(Row& row, const void* /*origin*/, int (*real)(Handle), Handle handle) {
    if (recorder::this_thread.busy) return real(handle);
    recorder::Call call(row.name);
    call.record([&] {
      const Key key(Resource::library_handle, handle_address(call, handle, reinterpret_cast<void*>(real)));
      call.tracker().release_if_live(call.caller(), key);
    });
    return real(handle);
  }
};

}  // namespace gpuleak::hooks
