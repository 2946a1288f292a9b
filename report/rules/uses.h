// The GPU's work on a resource: how sure it is that a kernel's argument was one, and that work in words.
#pragma once
#include "report/rules/observation.h"

namespace gpuleak::report {

// False where the kernel's types show that the value was only a number.
bool may_be_use(const record::Use& use);

// Adds the use and its remedy to a finding, and makes that no graver than the evidence is.
void explain_use(const record::Use& use, const ProcessView& view, Observation& violation);

// "kernel scale(float*)", "a copy"
std::string describe_work(const record::Use& use);
// "the stream created at solver.cu:12"
std::string describe_stream(const record::Stream& stream, const ProcessView& view);
// " at solver.cu:12", or nothing.
std::string at_site_of(const Origin* origin);

}  // namespace gpuleak::report
