// Kernels' parameters, as the driver describes them, and the arguments of one launch.
#pragma once
#include "interpose/hooks/work_call.h"

namespace gpuleak::hooks {

void find_kernel_queries();

struct KernelLaunch {
  CUfunction handle = nullptr;  // or a CUkernel
  void** parameters = nullptr;
  void** extra = nullptr;

  model::KernelArguments arguments() const;
};

// What this thread knows of it. Null if the driver does not accept the handle now.
model::Kernel* kernel_of(WorkCall& call, CUfunction handle);

// False if its arguments could not be looked at.
bool submit_launch(WorkCall& call, CUstream stream, const KernelLaunch& launch);

}  // namespace gpuleak::hooks
