// Tells the user where a finding's site is a guess or is missing, and how to get a better one.
#pragma once
#include "report/attribute/origins.h"

namespace gpuleak::report {

// `at` gave the site. The finding has its paths.
void explain_site(Finding& finding, const Origin& at);

}  // namespace gpuleak::report
