// What a status says about a call's argument. The driver and the runtime use the same numbers for these.
#pragma once
#include "interpose/recorder/recorder.h"

namespace gpuleak::hooks {

constexpr int kNotInitialised = 3;
constexpr int kShutDown = 4;
constexpr int kContextDestroyed = 709;

inline model::Result interpret(int status) {
  using model::Outcome;
  constexpr int kInvalidValue = 1;
  constexpr int kOutOfMemory = 2;
  constexpr int kInvalidContext = 201;
  constexpr int kInvalidHandle = 400;
  constexpr int kNotRegistered = 713;
  if (is_gpu_fault(status)) return {Outcome::gpu_fault, status};
  if (is_due_to_capture(status)) return {Outcome::during_capture, status};
  switch (status) {
    case 0: return {Outcome::success, status};
    case kInvalidValue:
    case kInvalidHandle:
    case kNotRegistered: return {Outcome::bad_argument, status};
    case kInvalidContext:
    case kContextDestroyed: return {Outcome::no_context, status};
    case kOutOfMemory: return {Outcome::out_of_memory, status};
    case kShutDown: return {Outcome::shut_down, status};
    case kNotInitialised:
      return {recorder::Recorder::forked_after_start() ? Outcome::after_fork : Outcome::other, status};
    default: return {Outcome::other, status};
  }
}

using model::kObjectNumberBits;
using model::object_address;

}  // namespace gpuleak::hooks
