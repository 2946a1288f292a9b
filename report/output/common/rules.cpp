#include "report/output/common/rules.h"

namespace gpuleak::report {

Rule rule_for(Kind kind) {
  using enum Severity;
  switch (kind) {
    case Kind::leak:
      return {error, "Leaked GPU resource",
              "GPU memory, a stream or a handle was still held at a normal exit, or was swept away with its context.",
              "Release it when it is no longer needed, or mark it as kept on purpose with gpuleak.h."};
    case Kind::call_after_shutdown:
      return {error, "CUDA call after shutdown",
              "CUDA was called after it had shut down, usually from a static destructor or an exit handler.",
              "Make the call before main returns, or leave the resource to the end of the process."};
    case Kind::release_after_context_destroyed:
      return {error, "Release after the context was destroyed",
              "A resource was released after its context had been destroyed or its device reset.",
              "Release it before the context goes, or drop the reset."};
    case Kind::use_after_context_destroyed:
      return {error, "Use after the context was destroyed",
              "A resource was used after its context had been destroyed or its device reset. The driver may crash.",
              "Finish with it before the reset, or create it again afterwards."};
    case Kind::double_release:
      return {error, "Double release", "A resource was released for a second time.",
              "Give it one owner, and clear the pointer or handle once it is released."};
    case Kind::use_after_release:
      return {error, "Use after release", "A resource was used after it had been released. The driver may crash.",
              "Release it only after its last use."};
    case Kind::mismatched_release:
      return {error, "Mismatched release", "A resource was given to the release call of another kind of resource.",
              "Use the call that matches its acquisition, such as cudaFreeHost for cudaMallocHost."};
    case Kind::invalid_release:
      return {error, "Invalid release", "An interior, foreign or never acquired pointer or handle was released.",
              "Pass the very pointer or handle that CUDA returned."};
    case Kind::failed_release:
      return {error, "Failed release", "The driver refused the right release call, so the resource is still held.",
              "Check the call's result. Look for an earlier kernel fault, or a call from a host callback."};
    case Kind::freed_while_imported:
      return {error, "Freed while imported", "Exported memory was freed while another process still had it open.",
              "Have every importer close its handle before the owner frees it or exits."};
    case Kind::freed_while_registered:
      return {error, "Freed while registered", "Host memory went back to the system while it was registered with CUDA.",
              "Unregister it first."};
    case Kind::use_after_fork:
      return {error, "CUDA call in a forked child",
              "CUDA was called in a child that was forked after CUDA had started.",
              "Fork before the first CUDA call, or exec in the child."};
    case Kind::growth:
      return {warning, "Steady growth",
              "What one line holds kept rising through the run, whatever was left at the end.",
              "Release or reuse the resources in each step, or put a limit on what is kept."};
    case Kind::out_of_memory:
      return {warning, "Out of GPU memory", "An allocation failed for lack of memory.",
              "Ask for less, or release the largest holders first."};
    case Kind::idle_context:
      return {warning, "Idle context",
              "A process opened a context on a GPU that it never used, which costs memory there.",
              "Choose the device before any other CUDA call in each thread."};
    case Kind::live_at_termination:
      return {note, "Held at termination",
              "The resource was held when its process was killed, crashed or was inspected.",
              "No leak is implied. Let the process exit normally to check for leaks."};
  }
  return {};
}

}  // namespace gpuleak::report
