// Singletons: resources that are never released because that would come after the driver's shutdown.
#pragma once
#include <functional>
#include <span>
#include <vector>

#include "report/format/process_record.h"

namespace gpuleak::record {

// Equal for the stacks of one call path, of which a compiler can make several.
using PathOf = std::function<size_t(StackIndex)>;

// For each holding, whether a function-local static or a thread-local holds it, and its call path left no other on its
// GPU but one for each living thread.
std::vector<bool> find_singletons(std::span<const Holding> holdings, const PathOf& path_of);

}  // namespace gpuleak::record
