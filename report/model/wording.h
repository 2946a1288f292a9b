// A finding in words, from its kind's row. Nothing here escapes anything.
#pragma once
#include <string>

#include "report/model/report.h"

namespace gpuleak::report {

// "5.9 KiB of pinned memory freed after the CUDA driver shut down (ranks 0-3)"
std::string headline(const Finding& finding);

// What to do about it, in one line.
std::string advice(const Finding& finding);

// The advice for a finding of which only the kind is known, as a sentence.
std::string general_advice(Kind kind);

// The first of these that fits the finding, filled in. Empty if none does.
std::string fill_in(const Wordings& wordings, const Finding& finding);

}  // namespace gpuleak::report
