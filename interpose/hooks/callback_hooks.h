// Host callbacks. One that runs tells the program that the work before it is finished, so the driver is given a
// function that tells the model first.
#pragma once
#include "interpose/hooks/use_hooks.h"
#include "interpose/hooks/work_call.h"

namespace gpuleak::hooks {

// The driver's thread gets no state of its own.
struct CallbackCall {
  recorder::Recorder& recorder;

  model::Tracker& tracker() const { return recorder.tracker; }
  void tell(const auto& event) const { recorder.checks.tell(*this, event); }
};

// `Leading` are the arguments that the driver puts before the data.
template <class... Leading>
struct Callback {
  void (*function)(Leading..., void*);
  void* data;
  model::Clock earlier_work{};

  static void run(Leading... leading, void* self) {
    const std::unique_ptr<Callback> callback(static_cast<Callback*>(self));
    recorder::with_recorder([&](recorder::Recorder& recorder) {
      recorder.tracker.order().finish(callback->earlier_work);
      CallbackCall{recorder}.tell(checks::Waited{});
      CallbackCall{recorder}.tell(checks::CallbackStarting{callback->data != nullptr});
    });
    callback->function(leading..., callback->data);
    recorder::with_recorder([](recorder::Recorder& recorder) { CallbackCall{recorder}.tell(checks::CallbackEnded{}); });
  }
};

template <class... Leading>
struct QueuesCallback : Uses {
  using Function = void (*)(Leading..., void*);

  template <class Hook, class... Flags>
  static CUresult run(Row& row, const void* origin, CUresult (*real)(CUstream, Function, void*, Flags...),
                      CUstream stream, Function function, void* data, Flags... flags) {
    WorkCall call(row);
    Callback<Leading...>* callback = nullptr;
    if (function != nullptr && call.follows_order()) {
      call.record([&] {
        // A captured one stays as it is: it runs any number of times, and the program can read it back.
        model::Queue* queue = call.queue_of(stream);
        if (queue == nullptr) return;
        callback = new Callback<Leading...>{function, data};
        call.order().mark(*queue, callback->earlier_work);
      });
    }
    if (callback == nullptr) return Uses::run<Uses>(row, origin, real, stream, function, data, flags...);
    const CUresult status =
        Uses::run<Uses>(row, origin, real, stream, &Callback<Leading...>::run, static_cast<void*>(callback), flags...);
    if (status != CUDA_SUCCESS) delete callback;
    return status;
  }
};
using QueuesHostFunction = QueuesCallback<>;
using QueuesStreamCallback = QueuesCallback<CUstream, CUresult>;

}  // namespace gpuleak::hooks
