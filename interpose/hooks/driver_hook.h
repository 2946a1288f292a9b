// The course that every hooked call of the driver follows. A row's hook adds what is particular to it.
#pragma once
#include "interpose/hooks/driver_call.h"

namespace gpuleak::hooks {

// A hook bound to one call's arguments. The course is compiled once for this interface, and again, with no indirect
// call, for each hook that is frequent.
class Invocation {
 public:
  virtual checks::UsedHandles used_handles() const = 0;
  virtual void before(DriverCall& call) = 0;
  virtual CUresult forward() = 0;
  virtual bool done_unless_it_fails(const DriverCall& call) const = 0;
  virtual void succeeded(DriverCall& call) = 0;
  virtual void failed(DriverCall& call, Result result) = 0;

  uint64_t first_argument = 0;

 protected:
  ~Invocation() = default;
};

template <class Hook, class... Args>
class InvocationOf final : public Invocation {
 public:
  [[gnu::always_inline]] explicit InvocationOf(CUresult (*real)(Args...), Args... arguments)
      : real_(real), args_{{arguments}...} {
    if constexpr (sizeof...(Args) != 0) first_argument = bits_of(argument_at<0>(args_));
  }

  [[gnu::always_inline]] checks::UsedHandles used_handles() const override {
    checks::UsedHandles used;
    if constexpr (Hook::kEffect == Effect::releases) {
      args_.pass_to([&](const auto& /*released*/, const auto&... others) { add_handles(used, others...); });
    } else {
      args_.pass_to([&](const auto&... each) { add_handles(used, each...); });
    }
    return used;
  }

  void before(DriverCall& call) override { hook_.before(call, args_); }
  CUresult forward() override { return args_.pass_to(real_); }
  bool done_unless_it_fails(const DriverCall& call) const override { return hook_.done_unless_it_fails(call); }
  void succeeded(DriverCall& call) override { hook_.succeeded(call, args_); }
  void failed(DriverCall& call, Result result) override { hook_.failed(call, args_, result); }

 private:
  CUresult (*real_)(Args...);
  Arguments<std::index_sequence_for<Args...>, Args...> args_;
  Hook hook_;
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

// Forwards a call unrecorded.
[[gnu::cold]] CUresult pass_on(const Row& row, Invocation& invocation);
// For a call that failed, has a fault pending, or came before the recorder started.
[[gnu::cold]] void conclude_unusual(DriverCall& call, Invocation& invocation, CUresult status);
[[gnu::cold]] void conclude_brief_call(Row& row, const void* origin, Invocation& invocation, CUresult status);

[[gnu::always_inline]] inline CUresult follow_course_inline(Row& row, const void* origin, auto& invocation) {
  if (recorder::this_thread.busy || Forwarding::repeats(row, invocation.first_argument))
    return pass_on(row, invocation);
  DriverCall call(row, origin);
  call.record([&] {
    if (call.recorder().devices.claim_sample(call.time())) sample_device_memory(call);
    if (call.ask(checks::Screening{invocation.used_handles()})) call.begin_use(invocation.used_handles());
    invocation.before(call);
  });
  const CUresult status = (Forwarding(row, invocation.first_argument), invocation.forward());
  if (status != CUDA_SUCCESS || !call.recording() || call.has_pending_faults()) [[unlikely]] {
    conclude_unusual(call, invocation, status);
  } else if (checks::All::kHears<checks::Used> || !invocation.done_unless_it_fails(call)) {
    call.record([&] {
      invocation.succeeded(call);
      if constexpr (checks::All::kHears<checks::Used>) call.tell(checks::Used{invocation.used_handles()});
    });
  }
  return status;
}

CUresult follow_course(Row& row, const void* origin, Invocation& invocation);

// A hook hides the members that it needs to.
struct DriverHook : BasicHook {
  static constexpr int kStatusIfUndefined = CUDA_ERROR_NO_DEVICE;
  // It gets a copy of the course to itself, which is quicker to run and slower to compile.
  static constexpr bool kFrequent = false;

  void before(DriverCall& /*call*/, const auto& /*args*/) {}
  void succeeded(DriverCall& /*call*/, const auto& /*args*/) {}
  void failed(DriverCall& /*call*/, const auto& /*args*/, Result /*result*/) {}
  // Spares the commonest calls a second visit to the recorder.
  bool done_unless_it_fails(const DriverCall& /*call*/) const { return false; }

  template <class Hook, class... Args>
  [[gnu::always_inline]] static CUresult run(Row& row, const void* origin, CUresult (*real)(Args...),
                                             Args... arguments) {
    InvocationOf<Hook, Args...> invocation(real, arguments...);
    if constexpr (Hook::kFrequent) {
      return follow_course_inline(row, origin, invocation);
    } else {
      return follow_course(row, origin, invocation);
    }
  }
};

}  // namespace gpuleak::hooks
