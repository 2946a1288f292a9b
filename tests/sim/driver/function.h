// The two kinds of handle for a kernel: a module's CUfunction, and a library's CUkernel.
#pragma once
#include <cuda.h>

#include <memory>

#include "tests/sim/driver/ptx.h"

namespace sim {

struct Function {
  std::shared_ptr<const Kernel> code{};
  CUfunction function = nullptr;
  CUkernel kernel = nullptr;  // Null unless it is in a library.
};

Function create_function(Kernel code, bool in_library);
void destroy_function(const Function& function);

// Takes either kind of handle. Null if it is dead.
const Function* find_function(const void* handle);

}  // namespace sim
