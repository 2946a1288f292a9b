// The checks that the preload makes. A failure goes to the first that can explain it.
#pragma once
#include "interpose/checks/cached_blocks.h"
#include "interpose/checks/changed_in_flight.h"
#include "interpose/checks/check_list.h"
#include "interpose/checks/dead_resources.h"
#include "interpose/checks/failed_allocations.h"
#include "interpose/checks/freed_host_memory.h"
#include "interpose/checks/freed_in_flight.h"
#include "interpose/checks/gpu_faults.h"
#include "interpose/checks/imported_events.h"
#include "interpose/checks/refused_releases.h"
#include "interpose/checks/reused_in_flight.h"
#include "interpose/checks/swept_leaks.h"
#include "interpose/checks/unfinished_captures.h"
#include "interpose/checks/untimely_calls.h"

namespace gpuleak::checks {

using All = CheckList<DeadResources, UntimelyCalls, UnfinishedCaptures, RefusedReleases, SweptLeaks, FreedHostMemory,
                      FailedAllocations, ImportedEvents, FreedInFlight, ReusedInFlight, ChangedInFlight, GpuFaults,
                      CachedBlocks>;

}  // namespace gpuleak::checks
