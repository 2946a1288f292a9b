// Learns from GoogleTest which test is running and how each ended, with no change to the program.
#pragma once
#include "interpose/recorder/recorder.h"

namespace gpuleak::adapters {

// Does nothing if the program has no GoogleTest, or has lost its symbols. It also notes a death test's child.
void follow_googletest(recorder::Recorder& recorder);

}  // namespace gpuleak::adapters
