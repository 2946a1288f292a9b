// Recognises a project's own wrappers: functions that hand out what they acquire, or release what they are given.
#pragma once
#include "report/attribute/origins.h"

namespace gpuleak::report {

// The frame that would be the site if the present one were a wrapper; none if that cannot be one.
std::optional<size_t> caller_of_site(const Trace& trace);

// `call` is what the source says of the site's call.
bool is_named_like_wrapper(const Trace& trace, const SourceCall& call);

// The lines that several callers go through, and whose resources were released outside their function and never inside.
// `origins` is by the process's stacks.
std::set<LineKey> lines_used_like_wrappers(const record::Process& process, const std::vector<const Origin*>& origins);

// Whether the site is the code of a pool that tells of its pieces.
bool is_pools_own_code(const Trace& trace);

}  // namespace gpuleak::report
