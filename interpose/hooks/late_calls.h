// Runtime calls made after shutdown, or in a forked child, fail without reaching the driver. So at those two moments,
// and not before, each copy of the runtime has its common calls diverted through a hook.
#pragma once

namespace gpuleak::hooks {

// `code` lies in a module that looks up driver functions, as every copy of the runtime does.
void note_runtime(const void* code);
// Call before forwarding cuInit: an exit handler registered now runs right after the driver's or the runtime's own.
void expect_shutdown(const void* caller);

// The three fork handlers.
void prepare_fork();
void resume_in_parent();
void resume_in_child();

}  // namespace gpuleak::hooks
