// What to do about a finding, in one line.
#pragma once
#include <string>
#include <string_view>

#include "report/model/report.h"

namespace gpuleak::report {

// The call that releases a resource, in the API of the call that acquired it. Empty if there is none.
std::string release_call(Resource resource, std::string_view acquired_by);

std::string advice(const Finding& finding);

}  // namespace gpuleak::report
