#pragma once
#include <string>

#include "report/model/report.h"

namespace gpuleak::report {

// "5.9 KiB of pinned memory freed after the CUDA driver shut down (ranks 0-3)". Not escaped.
std::string headline(const Finding& finding);

// "freed", "destroyed", "closed" and so on
std::string_view released_word(Resource resource);

std::string_view acquired_word(Resource resource);

}  // namespace gpuleak::report
