// Launches, copies and memsets: the calls that name memory.
#pragma once
#include "interpose/hooks/kernels.h"
#include "interpose/hooks/transfers.h"
#include "interpose/hooks/use_hooks.h"

namespace gpuleak::hooks {

struct KernelStep : Step {
  static constexpr bool kIsProgress = true;

  bool needs_after() const { return !described; }
  void after(WorkCall& call, const auto& /*args*/) {
    if (!described) ledger::publish(call.recorder().ledger.header().kernel_arguments_unseen, 1);
  }

  bool described = true;
};

struct LaunchStep : KernelStep {
  void before(WorkCall& call, const auto& args) {
    KernelLaunch launch{argument<CUfunction, 0>(args), argument<void**, 9>(args)};
    if constexpr (requires { argument_at<10>(args); }) launch.extra = argument<void**, 10>(args);
    described = submit_launch(call, argument<CUstream, 8>(args), launch);
  }
};
using Launches = Ordered<Works, LaunchStep>;

struct ConfiguredLaunchStep : KernelStep {
  void before(WorkCall& call, const auto& args) {
    const auto* config = argument<const CUlaunchConfig*, 0>(args);
    if (config == nullptr) return;
    described = submit_launch(call, config->hStream,
                              {argument<CUfunction, 1>(args), argument<void**, 2>(args), argument<void**, 3>(args)});
    if (config->numAttrs != 0 && config->attrs != nullptr && call.queue() != nullptr) share_events(call, *config);
  }

 private:
  // A launch can record an event by itself, at a moment of its own choosing.
  static void share_events(WorkCall& call, const CUlaunchConfig& config) {
    constexpr int kLaunchCompletionEvent = 12;  // headers before CUDA 12.3 lack it; both begin with the event
    for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
      const int id = attribute.id;
      if (id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT || id == kLaunchCompletionEvent)
        call.order().share_event(bits_of(attribute.value.programmaticEvent.event));
    }
  }
};
using LaunchesConfigured = Ordered<Works, ConfiguredLaunchStep>;

// `Form::of(args)` gives the transfer.
template <class Form>
struct SingleTransferStep : TransferStep {
  template <class Args>
  void before(WorkCall& call, const Args& args) {
    CUstream stream = nullptr;
    if constexpr (HasStream<Args>) stream = argument_of<CUstream>(args);
    submit(call, stream, HasStream<Args>, Form::of(args));
  }
};

// The types say where each side lies, unless it may lie anywhere.
template <size_t kTo, size_t kFrom, size_t kBytes, bool kAnywhere = false>
struct LinearCopy {
  static Transfer of(const auto& args) {
    return {.to = side(argument_at<kTo>(args)),
            .from = side(argument_at<kFrom>(args)),
            .bytes = argument<size_t, kBytes>(args),
            .between_contexts = std::is_same_v<decltype(argument_at<1>(args)), CUcontext>};
  }

 private:
  static Side side(CUdeviceptr address) { return {address, kAnywhere}; }
  static Side side(const void* address) { return {bits_of(address), true}; }
  static Side side(CUarray /*array*/) { return {}; }
};

struct RegionCopy {
  static Transfer of(const auto& args) {
    return argument_at<0>(args) != nullptr ? transfer_of(*argument_at<0>(args)) : Transfer{};
  }
};

// Its value comes before its width, and any height after it.
template <size_t kWidth>
struct Memset {
  static Transfer of(const auto& args) {
    size_t rows = 1;
    if constexpr (kWidth == 3) rows = argument<size_t, 4>(args);
    return {.to = {argument<CUdeviceptr, 0>(args)},
            .bytes = rows != 0 ? argument<size_t, kWidth>(args) * sizeof(argument_at<kWidth - 1>(args)) : 0,
            .has_more_rows = rows > 1,
            .kind = WorkKind::memset};
  }
};

template <size_t kTo, size_t kFrom, size_t kBytes>
using Copies = Ordered<TakesAddresses, SingleTransferStep<LinearCopy<kTo, kFrom, kBytes>>>;
using CopiesAnywhere = Ordered<TakesAddresses, SingleTransferStep<LinearCopy<0, 1, 2, true>>>;
using CopiesRegion = Ordered<TakesAddresses, SingleTransferStep<RegionCopy>>;
template <size_t kWidth>
using Sets = Ordered<TakesAddresses, SingleTransferStep<Memset<kWidth>>>;

struct BatchStep : TransferStep {
  void before(WorkCall& call, const auto& args) {
    if (call.submit(argument_of<CUstream>(args))) args.pass_to([&](const auto&... each) { add_all(call, each...); });
  }

 private:
  void add_all(WorkCall& call, CUdeviceptr* to, CUdeviceptr* from, size_t* bytes, size_t count, auto... /*rest*/) {
    if (to == nullptr || from == nullptr || bytes == nullptr) return;
    for (size_t i = 0; i < count; ++i) submit_in_batch(call, {{to[i], true}, {from[i], true}, bytes[i]});
  }

  template <class Copy>
  void add_all(WorkCall& call, size_t count, Copy* copies, auto... /*rest*/) {
    const auto side = [](const auto& operand) {
      const bool is_pointer = operand.type == decltype(operand.type)::CU_MEMCPY_OPERAND_TYPE_POINTER;
      return is_pointer ? Side{operand.op.ptr.ptr, true} : Side{};
    };
    if (copies == nullptr) return;
    for (const Copy& copy : std::span(copies, count))
      submit_in_batch(call, {side(copy.dst), side(copy.src), copy.extent.width, true});
  }
};
using CopiesBatch = Ordered<Works, BatchStep>;

}  // namespace gpuleak::hooks
