// What the model is told about a call. Nothing here knows CUDA.
#pragma once
#include <cstdint>
#include <initializer_list>
#include <utility>

#include "interpose/ledger/ledger.h"

namespace gpuleak::model {

using ledger::Id;
using ledger::Usage;

constexpr uint64_t mix(uint64_t value) {
  value = (value ^ (value >> 32)) * 0x9e3779b97f4a7c15;
  return value ^ (value >> 29);
}

// Kinds of memory that one address space hands out, and so never hold the same address at once.
constexpr bool is_pointer(Resource kind) {
  return kind == Resource::device_memory || kind == Resource::managed_memory || kind == Resource::pinned_memory ||
         kind == Resource::pool_memory || kind == Resource::graph_memory || kind == Resource::ipc_mapping;
}

// Handles that launches, copies and waits are checked against.
constexpr bool is_checked_on_use(Resource kind) {
  return kind == Resource::stream || kind == Resource::event || kind == Resource::graph_exec ||
         kind == Resource::context;
}

struct Key {
  Resource space;
  uint64_t value;

  constexpr Key(Resource kind, uint64_t handle)
      : space(is_pointer(kind) ? Resource::device_memory : kind), value(handle) {}
  constexpr uint64_t hash() const { return mix(mix(value) + static_cast<uint64_t>(space)); }
  bool operator==(const Key&) const = default;
};

// The resources that one releasing call accepts. The first is how an unknown argument is described.
struct Family {
  Resource usual;
  uint32_t accepted = 0;

  constexpr Family(std::initializer_list<Resource> kinds) : usual(*kinds.begin()) {
    for (const Resource kind : kinds) accepted |= 1U << static_cast<unsigned>(kind);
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
  other,  // says nothing about the argument
};

struct Result {
  Outcome outcome;
  int32_t code;
};

struct Actor;

struct Caller {
  Actor& actor;
  Id stack;
  uint64_t time;
};

}  // namespace gpuleak::model
