// The preload's side of the Python package. python/gpuleak/_preload.py has the same table; both only ever grow.
#include "interpose/entry/export.h"
#include "interpose/holders/leftovers.h"
#include "interpose/recorder/options.h"

namespace gpuleak::entry {
namespace {

bool looks_into_pools() { return recorder::options().pools; }

bool has_used_cuda() { return recorder::Recorder::current() != nullptr || recorder::Recorder::failed_to_start(); }

}  // namespace

struct PythonFunctions {
  decltype(&entry::looks_into_pools) looks_into_pools = entry::looks_into_pools;
  decltype(&entry::has_used_cuda) has_used_cuda = entry::has_used_cuda;
  decltype(&holders::this_moment) this_moment = holders::this_moment;
  decltype(&holders::needs_judging) needs_judging = holders::needs_judging;
  decltype(&holders::write_leftovers) write_leftovers = holders::write_leftovers;
  decltype(&holders::set_aside) set_aside = holders::set_aside;
  decltype(&holders::keep_since) keep_since = holders::keep_since;
  decltype(&holders::count_as_left) count_as_left = holders::count_as_left;
  decltype(&holders::keep_within) keep_within = holders::keep_within;
  decltype(&holders::write_snapshot) write_snapshot = holders::write_snapshot;
};

GPULEAK_EXPORT constinit const PythonFunctions gpuleak_python_functions_v1{};

}  // namespace gpuleak::entry
