// The calls that order work: streams, events, waits and queries.
#pragma once
#include "interpose/hooks/basic_hooks.h"
#include "interpose/hooks/use_hooks.h"
#include "interpose/hooks/work_call.h"

namespace gpuleak::hooks {

// `Base` creates a stream, and has a `context_of(call, args)`.
template <class Base, size_t kFlags>
struct OpensQueue : Base {
  void succeeded(DriverCall& call, const auto& args) {
    Base::succeeded(call, args);
    if (!call.tracker().follows_order()) return;
    model::Context* context = Base::context_of(call, args);
    if (context == nullptr) return;
    model::StreamFacts facts =
        model::facts_in(context->owner(), {.created = call.caller().stack, .kind = StreamKind::created});
    facts.blocking = (argument<unsigned, kFlags>(args) & CU_STREAM_NON_BLOCKING) == 0;
    call.tracker().order().open(output_of(args), facts);
  }
};

struct CreatesPlainStream : Creates<Resource::stream> {
  static model::Context* context_of(DriverCall& call, const auto& /*args*/) { return call.state().context; }
};
using CreatesStream = OpensQueue<CreatesPlainStream, 1>;

// `Finished::by(call, args)` tells the model what the success of a wait or a query means.
template <class Finished>
struct HostWaitStep : LaterStep {
  static constexpr bool kIsTurn = true;

  void before(WorkCall& call, const auto& /*args*/) { call.tell(checks::Waiting{}); }
  void after(WorkCall& call, const auto& args) {
    Finished::by(call, args);
    call.tell(checks::Waited{});
  }
};
template <class Finished>
using WaitsFor = Ordered<Uses, HostWaitStep<Finished>>;

struct ItsStream {
  static void by(WorkCall& call, const auto& args) {
    if (model::Queue* queue = call.queue_of(argument<CUstream, 0>(args))) call.order().finish(*queue);
  }
};

// An event that no hook saw made may have been recorded unseen too.
inline bool is_unseen(WorkCall& call, CUevent event) {
  return !call.tracker().find({Resource::event, bits_of(event)}).live();
}

template <size_t... kEvents>
struct ItsEvents {
  static void by(WorkCall& call, const auto& args) {
    for (CUevent event : {argument<CUevent, kEvents>(args)...}) {
      if (!call.order().finish_event(bits_of(event)) && is_unseen(call, event)) call.order().excuse_all();
    }
  }
};

// Another thread may record the event anew, or destroy it, during the wait.
struct EventWaitStep : HostWaitStep<ItsEvents<0>> {
  void before(WorkCall& call, const auto& args) {
    HostWaitStep::before(call, args);
    awaited = call.order().clock_of(bits_of(argument<CUevent, 0>(args)));
  }
  void after(WorkCall& call, const auto& args) {
    call.order().finish(awaited);
    HostWaitStep::after(call, args);
  }

  model::Clock awaited;
};
using WaitsForEvent = Ordered<Uses, EventWaitStep>;

struct ItsDevice {
  static void by(WorkCall& call, const auto& args) {
    const model::Context* context = call.context();
    if constexpr (requires { argument_at<0>(args); }) {
      if (CUcontext given = argument<CUcontext, 0>(args);
          given != nullptr && call.tracker().contexts().sole() == nullptr)
        context = call.tracker().contexts().find(context_identity(given));
    }
    call.order().finish_device(context != nullptr ? context->device : int16_t{-1});
  }
};

struct RecordStep : LaterStep {
  void after(WorkCall& call, const auto& args) {
    model::Queue* queue = call.queue_of(argument<CUstream, 1>(args));
    if (queue == nullptr) return;
    if (call.order().record(bits_of(argument<CUevent, 0>(args)), *queue)) call.tell(checks::Waited{});
  }
};
using RecordsEvent = Ordered<Uses, RecordStep>;

struct StreamWaitStep : LaterStep {
  void after(WorkCall& call, const auto& args) {
    model::Queue* queue = call.queue_of(argument<CUstream, 0>(args));
    CUevent event = argument<CUevent, 1>(args);
    if (queue != nullptr && !call.order().wait(*queue, bits_of(event)) && is_unseen(call, event))
      call.order().wait_unseen(*queue);
  }
};
using WaitsInStream = Ordered<Uses, StreamWaitStep>;

// For an event that another process or a whole context can record or wait for.
struct ShareEventStep : LaterStep {
  void after(WorkCall& call, const auto& args) {
    if constexpr (std::is_same_v<decltype(argument_at<0>(args)), CUevent*>) {
      call.order().share_event(output_of(args));
    } else {
      call.order().share_event(bits_of(argument<CUevent, 1>(args)));
    }
    call.tell(checks::Waited{});
  }
};
template <class Base>
using SharesEvent = Ordered<Base, ShareEventStep>;

// Before the call is forwarded, since another thread may see its signal at once.
template <bool kWaits, bool kSignals>
struct UnseenOrderStep : Step {
  void before(WorkCall& call, const auto& args) {
    model::Queue* queue = call.queue_of(argument_of<CUstream>(args));
    if (queue == nullptr) return;
    if (kSignals) call.order().signal_unseen(*queue);
    if (kWaits) call.order().wait_unseen(*queue);
    call.tell(checks::Waited{});
  }
};
using WaitsUnseen = Ordered<Uses, UnseenOrderStep<true, false>>;
using SignalsUnseen = Ordered<Uses, UnseenOrderStep<false, true>>;
using WaitsAndSignalsUnseen = Ordered<Uses, UnseenOrderStep<true, true>>;

}  // namespace gpuleak::hooks
