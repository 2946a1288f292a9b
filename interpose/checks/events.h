// What hooks hand to checks. An event lasts for one call of a check's `on`.
#pragma once
#include "interpose/checks/used_handles.h"
#include "interpose/model/tracker.h"

namespace gpuleak::checks {

using model::Key;
using model::Outcome;
using model::Result;

// A dead resource was passed to a call. The fault is counted before the call is forwarded, since the driver may crash,
// and withdrawn if the driver accepts the handle, which must then have been created where no hook could see.
struct PendingFault {
  model::CountedFault counted;
  model::CountedFault replaced_leak;
  Key key{Resource::unknown, 0};
  bool certain = false;              // it stands whatever the driver answers
  int16_t certain_if_inactive = -1;  // a GPU: the hook makes it certain if that GPU's primary context is inactive
  explicit operator bool() const { return static_cast<bool>(counted); }
};

// Told to every check that hears them: `void on(auto& call, const Event&)`.

// Before a call is forwarded, if any check said yes to its Screening. The handle that it releases is not among these.
struct Using {
  const UsedHandles& handles;
  std::vector<PendingFault>& pending;
};

// After a call of the driver succeeded. A launch, copy or wait may skip it unless a check said yes to its Screening.
struct Used {
  const UsedHandles& handles;
};

// The model has it already.
struct Acquired {
  const model::Acquisition& what;
};

// Before a release is forwarded. The model counts the resource as released already.
struct Releasing {
  const model::Claim& claim;
  PendingFault& pending;
};

// After a release succeeded.
struct Released {
  const model::Claim& claim;
};

// The call that a fault was pending on has returned.
struct Answered {
  const PendingFault& pending;
  Result result;
};

// A resource died with its context. Its shard is locked.
struct Swept {
  model::Node& node;
};

struct HostMemoryUnmapped {
  uint64_t start;
  uint64_t end;
};

// Before the ledger is judged. `call` offers only tracker().
struct CatchingUp {};

struct AllocationFailed {
  Resource resource;
  int16_t device;
  uint64_t request;
  uint64_t gpu_free = 0;
  uint64_t gpu_total = 0;
  record::PoolUsage driver_pool{};
  record::PoolUsage tensor_pool{};
};

// Asked of each check that hears them until one says yes: `bool on(auto& call, const Event&)`.

// Does this call of the driver need a closer look? Every launch, copy and wait asks, outside the recorder, so the
// answer takes no lock and allocates nothing, and `call` offers only a constant tracker().
struct Screening {
  const UsedHandles& handles;
};

// The rest are failures with no fault pending. Yes means that it is explained: one fault is one finding.

struct ReleaseFailed {
  const model::Claim& claim;
  model::Family family;
  Result result;
};

// A release of a primary context that no known retain is left for.
struct SurplusPrimaryRelease {
  int16_t device;
  std::optional<Key> last_released;
  Result result;
};

// A copy or memset found one of its arguments bad, and this is one of them.
struct AddressRefused {
  uint64_t address;
  Result result;
};

// Any call but a release.
struct CallFailed {
  Resource resource;  // what it uses, or would have acquired
  uint64_t handle;    // what it uses, or 0
  Result result;
  uint64_t current_context = 0;  // only if the driver says that it was destroyed
};

}  // namespace gpuleak::checks
