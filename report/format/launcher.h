// What an MPI launcher or scheduler tells a process about its place in the job.
#pragma once
#include <cstdint>
#include <optional>
#include <string>

namespace gpuleak {

struct Launch {
  std::optional<int32_t> rank;
  std::optional<int32_t> ranks;
  std::string job;  // the same in all ranks and safe in a file name; empty outside a launcher
};

// Reads the environment. Where the launcher names no job, the parent's pid stands in.
Launch detect_launch();

// gpuleak.<program>.<job or pid>
std::string default_folder_name(const std::string& program, const Launch& launch);

}  // namespace gpuleak
