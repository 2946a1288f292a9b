// The course of every hooked driver call, and what all of them check. A row's hook adds what is particular to it.
#pragma once
#include <tuple>

#include "interpose/hooks/driver.h"
#include "interpose/hooks/results.h"
#include "interpose/hooks/row.h"

namespace gpuleak::hooks {

using model::Key;
using model::Outcome;
using model::Result;

template <class Value>
uint64_t bits_of(Value value) {
  if constexpr (std::is_pointer_v<Value>) {
    return reinterpret_cast<uint64_t>(value);
  } else {
    return static_cast<uint64_t>(value);
  }
}

// The streams, events, execs and contexts among a call's arguments, which are known by their types.
class UsedHandles {
 public:
  void add(CUstream stream) { add(Resource::stream, bits_of(stream)); }
  void add(CUevent event) { add(Resource::event, bits_of(event)); }
  void add(CUgraphExec exec) { add(Resource::graph_exec, bits_of(exec)); }
  void add(CUcontext context) { add(Resource::context, bits_of(context)); }
  void add(const CUlaunchConfig* launch) { add(launch != nullptr ? launch->hStream : nullptr); }
  template <class Other>
  void add(const Other& /*argument*/) {}

  [[gnu::always_inline]] bool any_may_be_dead(const model::Tracker& tracker) const {
    for (size_t i = 0; i < size_; ++i) {
      if (tracker.may_be_dead((*this)[i])) return true;
    }
    return false;
  }
  size_t size() const { return size_; }
  Key operator[](size_t index) const { return {kinds_[index], values_[index]}; }

 private:
  void add(Resource kind, uint64_t value) {
    if (value <= bits_of(CU_STREAM_PER_THREAD)) return;  // null, or a built-in stream
    kinds_[size_] = kind;
    values_[size_++] = value;
  }

  size_t size_ = 0;
  std::array<Resource, 3> kinds_;
  std::array<uint64_t, 3> values_;
};

class DriverCall : public recorder::Call {
 public:
  DriverCall(Row& hooked, const void* called_from) : Call(hooked.name), row(hooked), origin(called_from) {}

  // Before forwarding, since the driver may crash on a dead handle.
  [[gnu::noinline]] void check_handles() {
    for (size_t i = 0; i < handles.size(); ++i) {
      if (tracker().is_dead(handles[i])) [[unlikely]]
        suspect(handles[i]);
    }
  }
  bool has_suspects() const { return !suspicions_.empty(); }
  void resolve_suspects(Result result);
  // For a call that failed with nothing else to blame. `subject` is what it would have acquired.
  void judge_failure(Result result, Resource subject);

  void acquire(model::Acquisition what);
  void claim(Key key, model::Claim& claim);
  void settle(const model::Claim& claim, model::Family family, Result result);
  void ran_out_of_memory(Resource resource, uint64_t request, int16_t device);
  int16_t current_device();

  Row& row;
  const void* const origin;
  UsedHandles handles;
  bool excused = false;  // its failure is counted elsewhere, or is nobody's fault

 private:
  void suspect(Key dead);
  void weigh(model::Suspicion& suspicion);
  // True if that attempt was certain to be a fault.
  bool forgive_first_attempt(uint64_t argument, bool is_live);

  std::vector<model::Suspicion> suspicions_;
};

// While it lives, a call with the same row and argument is another wrapper passing this one on.
class Forwarding {
 public:
  Forwarding(const Row& row, uint64_t argument)
      : outer_(std::exchange(recorder::this_thread.forwarding, &row)),
        outer_argument_(std::exchange(recorder::this_thread.forwarding_argument, argument)) {}
  ~Forwarding() {
    recorder::this_thread.forwarding = outer_;
    recorder::this_thread.forwarding_argument = outer_argument_;
  }
  Forwarding(const Forwarding&) = delete;
  Forwarding& operator=(const Forwarding&) = delete;

  static bool repeats(const Row& row, uint64_t argument) {
    return recorder::this_thread.forwarding == &row && recorder::this_thread.forwarding_argument == argument;
  }

 private:
  const void* outer_;
  uint64_t outer_argument_;
};

// A hook hides the members that it needs to. `args` is a tuple of the call's arguments.
struct DriverHook {
  static constexpr Binding kBinding = Binding::process;
  static constexpr int kStatusIfUndefined = CUDA_ERROR_NO_DEVICE;
  static constexpr Resource kResource = Resource::unknown;
  static constexpr bool kChangesHoldings = true;
  static constexpr bool kReleasesFirstArgument = false;
  // The runtime makes this call itself at exit, also in a forked child.
  static constexpr bool kHousekeeping = false;

  void before(DriverCall& /*call*/, const auto& /*args*/) {}
  void succeeded(DriverCall& /*call*/, const auto& /*args*/) {}
  void failed(DriverCall& /*call*/, const auto& /*args*/, Result /*result*/) {}
  // Spares the commonest calls a second visit to the recorder.
  bool done_unless_it_fails(const DriverCall& /*call*/) const { return false; }

  template <class Hook, class... Args>
  [[gnu::noinline]] static CUresult run(Row& row, const void* origin, CUresult (*real)(Args...), Args... arguments);

 protected:
  template <class Hook, class Args>
  [[gnu::noinline, gnu::cold]] static void conclude_unusual(DriverCall& call, Hook& hook, const Args& args,
                                                            CUresult status);
};

template <class Hook, class... Args>
CUresult DriverHook::run(Row& row, const void* origin, CUresult (*real)(Args...), Args... arguments) {
  const std::tuple<const Args&...> args(arguments...);
  uint64_t first = 0;
  if constexpr (sizeof...(Args) != 0) first = bits_of(std::get<0>(args));
  if (recorder::this_thread.busy && Hook::kChangesHoldings) recorder::note_reentry();
  if (recorder::this_thread.busy || Forwarding::repeats(row, first)) return real(arguments...);

  DriverCall call(row, origin);
  [[maybe_unused]] bool skip = Hook::kReleasesFirstArgument;
  ((std::exchange(skip, false) ? void() : call.handles.add(arguments)), ...);
  Hook hook;
  call.record([&] {
    if (call.recorder().devices.claim_sample(call.time())) sample_device_memory(call);
    if (call.handles.size() != 0) call.check_handles();
    hook.before(call, args);
  });
  const CUresult status = (Forwarding(row, first), real(arguments...));
  if (status != CUDA_SUCCESS || !call.recording() || call.has_suspects()) [[unlikely]] {
    conclude_unusual(call, hook, args, status);
  } else if (!hook.done_unless_it_fails(call)) {
    call.record([&] { hook.succeeded(call, args); });
  }
  return status;
}

template <class Hook, class Args>
void DriverHook::conclude_unusual(DriverCall& call, Hook& hook, const Args& args, CUresult status) {
  if (status == CUDA_ERROR_NOT_READY && !call.has_suspects()) return;
  // A query that answers "not yet" has accepted its handle.
  Result result = interpret(status == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : status);
  const bool runtime_will_count_it = recorder::this_thread.runtime_hook_depth != 0 && is_untimely(result);
  call.excused = runtime_will_count_it || (Hook::kHousekeeping && result.outcome == Outcome::after_fork);
  if (call.excused) result.outcome = Outcome::other;
  if (!call.recording() && (result.outcome == Outcome::success || result.outcome == Outcome::after_fork)) {
    start_recording();
    call.join_recorder();
    call.record([&] { hook.before(call, args); });
  }
  call.record([&] {
    call.resolve_suspects(result);
    if (result.outcome == Outcome::success) return hook.succeeded(call, args);
    hook.failed(call, args, result);
    if (!Hook::kReleasesFirstArgument) call.judge_failure(result, Hook::kResource);
  });
}

}  // namespace gpuleak::hooks
