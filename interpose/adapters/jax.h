// JAX's pool has nothing to listen to. So JAX is told to take each array from the driver's stream-ordered pool instead.
#pragma once
#include "interpose/recorder/options.h"
#include "report/format/variables.h"

namespace gpuleak::adapters {

// Only while there is one thread. A setting of the user's stays.
inline void turn_off_jax_pool() {
  if (!recorder::options().pools || std::getenv(variable::kJaxAllocator) != nullptr) return;
  recorder::set_variable(variable::kJaxAllocator, variable::kJaxWithoutPool);
}

}  // namespace gpuleak::adapters
