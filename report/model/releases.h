// Which call releases what.
#pragma once
#include <string_view>

#include "report/format/resources.h"

namespace gpuleak::report {

// In the API of the call that acquired the resource. Empty if there is none. Calls are named without an ABI suffix.
std::string_view release_call(Resource resource, std::string_view acquired_by);

bool is_release_call(std::string_view call);

}  // namespace gpuleak::report
