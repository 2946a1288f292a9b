// Libraries' objects that are not held under the value by which the program knows them.
#pragma once
#include "interpose/recorder/recorder.h"

namespace gpuleak::hooks {

// The keys of the application's handles that share this value, the latest first.
std::vector<model::Key> handles_sharing(const recorder::Recorder& recorder, uint64_t value);
// The value of each such handle, by that of its key.
std::unordered_map<uint64_t, uint64_t> shared_handle_values(const recorder::Recorder& recorder);
// The key of a communicator that was given this value after its creating call had returned.
std::optional<model::Key> promised_communicator(const recorder::Recorder& recorder, uint64_t value);

}  // namespace gpuleak::hooks
