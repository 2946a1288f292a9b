// Finds out at the exit whether the program still has a pointer or handle to each of its leaks.
#pragma once
#include <unordered_map>

#include "interpose/recorder/recorder.h"

namespace gpuleak::reach {

// The values by which the program knows the library handles that are held under a stand-in.
using HandleValues = std::unordered_map<uint64_t, uint64_t>;

// `process` is a snapshot of the ledger, into which the answers go. False if there was nothing to judge.
bool search(recorder::Recorder& recorder, const record::Process& process, const HandleValues& values);

}  // namespace gpuleak::reach
