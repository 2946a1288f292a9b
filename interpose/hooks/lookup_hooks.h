// cuInit and cuGetProcAddress, through which every copy of the runtime reaches the driver.
#pragma once
#include "interpose/hooks/basic_hooks.h"
#include "interpose/hooks/late_calls.h"

namespace gpuleak::hooks {

struct Initialises : DriverHook {
  template <class Hook>
  static CUresult run(Row& row, const void* origin, PFN_cuInit_v2000 real, unsigned flags) {
    if (recorder::this_thread.busy) return real(flags);
    expect_shutdown(origin);
    prepare_for_driver();
    const CUresult status = DriverHook::run<Hook>(row, origin, real, flags);
    // A library handle may have started the recorder before the driver was loaded.
    if (status == CUDA_SUCCESS) start_recording();
    return status;
  }
};

// What to hand out for `found`, the answer to this query.
void* wrap_entry_point(void* found, const char* name, int version, cuuint64_t flags);

struct LooksUp : DriverHook {
  template <class Hook, class... More>
  static CUresult run(Row& /*row*/, const void* origin, CUresult (*real)(const char*, void**, int, cuuint64_t, More...),
                      const char* name, void** function, int version, cuuint64_t flags, More... more) {
    const CUresult status = real(name, function, version, flags, more...);
    if (status != CUDA_SUCCESS || name == nullptr || function == nullptr) return status;
    const int error = errno;
    note_runtime(origin);
    *function = wrap_entry_point(*function, name, version, flags);
    errno = error;
    return status;
  }
};

}  // namespace gpuleak::hooks
