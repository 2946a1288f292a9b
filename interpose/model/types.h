// What the model is told about a call. Nothing here knows CUDA.
#pragma once
#include <cstdint>
#include <initializer_list>
#include <utility>

#include "interpose/ledger/ledger.h"
#include "interpose/model/traits.h"

namespace gpuleak::model {

using ledger::Id;
using ledger::Usage;

constexpr uint64_t mix(uint64_t value) {
  value = (value ^ (value >> 32)) * 0x9e3779b97f4a7c15;
  return value ^ (value >> 29);
}

struct Key {
  Resource space;
  uint64_t value;

  constexpr Key(Resource kind, uint64_t handle)
      : space(is_pointer(kind) ? Resource::device_memory : kind), value(handle) {}
  // The top byte picks the shard. Tensors come under their allocator's lock anyway, so they share one that stays in
  // cache.
  constexpr uint64_t hash() const {
    return mix(mix(value) + static_cast<uint64_t>(space)) >> (space == Resource::tensor ? 8 : 0);
  }
  bool operator==(const Key&) const = default;
};

// A resource that is known by a small number is kept together with the context or library that handed it out.
constexpr int kObjectNumberBits = 48;
constexpr uint64_t object_address(uint64_t number, int16_t numbering) {
  return number ^ uint64_t { static_cast<uint16_t>(numbering < 0 ? 0 : numbering) } << kObjectNumberBits;
}

// The resources that one releasing call accepts. The first is how an unknown argument is described.
struct Family {
  Resource usual;
  uint64_t accepted = 0;

  constexpr Family(std::initializer_list<Resource> kinds) : usual(*kinds.begin()) {
    for (const Resource kind : kinds) accepted |= uint64_t{1} << static_cast<unsigned>(kind);
  }
  constexpr bool accepts(Resource kind) const { return ((accepted >> static_cast<unsigned>(kind)) & 1U) != 0; }
};

enum class Outcome : uint8_t {
  success,
  bad_argument,  // the pointer or handle was not accepted
  no_context,    // none is current, or it was destroyed; the runtime makes one and tries again
  shut_down,
  after_fork,
  out_of_memory,
  during_capture,  // a capture forbids the call, or was spoilt
  gpu_fault,       // earlier work met an illegal address or the like
  other,           // says nothing about the argument
};

struct Result {
  Outcome outcome;
  int32_t code;

  bool is_untimely() const { return outcome == Outcome::shut_down || outcome == Outcome::after_fork; }
};

struct Thread;

struct Caller {
  Thread& thread;
  Id stack;
  uint64_t time;
};

}  // namespace gpuleak::model
