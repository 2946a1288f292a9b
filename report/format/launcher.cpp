#include "report/format/launcher.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <string_view>

namespace gpuleak {
namespace {

struct Launcher {
  const char* rank;
  std::array<const char*, 2> size;  // the first that is set
  std::array<const char*, 4> job;   // all that are set
};

// Most specific first: a launcher started inside a scheduler's job inherits the scheduler's variables.
constexpr auto kLaunchers = std::to_array<Launcher>({
    {"RANK", {"WORLD_SIZE"}, {"TORCHELASTIC_RUN_ID", "MASTER_PORT", "SLURM_JOB_ID", "SLURM_STEP_ID"}},
    {"OMPI_COMM_WORLD_RANK", {"OMPI_COMM_WORLD_SIZE"}, {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}},
    {"MV2_COMM_WORLD_RANK", {"MV2_COMM_WORLD_SIZE"}, {"MPIRUN_ID"}},
    {"PMIX_RANK", {"PMIX_SIZE", "SLURM_STEP_NUM_TASKS"}, {"PMIX_NAMESPACE"}},
    {"PMI_RANK", {"PMI_SIZE"}, {"PMI_JOBID", "PALS_APID", "FLUX_JOB_ID"}},
    {"PMI_ID", {"PMI_SIZE"}, {"PMI_JOBID"}},
    {"PALS_RANKID", {"PMI_SIZE"}, {"PALS_APID"}},
    {"FLUX_TASK_RANK", {"FLUX_JOB_SIZE"}, {"FLUX_JOB_ID"}},
    {"JSM_NAMESPACE_RANK", {"JSM_NAMESPACE_SIZE"}, {"PMIX_NAMESPACE"}},
    {"SLURM_PROCID", {"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"}, {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
});

std::string_view variable(const char* name) {
  const char* value = name != nullptr ? std::getenv(name) : nullptr;
  return value != nullptr ? value : "";
}

std::optional<int32_t> number(const char* name) {
  const std::string_view text = variable(name);
  int32_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || value < 0) return std::nullopt;
  return value;
}

std::string file_safe(std::string_view text) {
  std::string safe(text);
  for (char& c : safe) {
    const bool plain =
        (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '.';
    if (!plain) c = '-';
  }
  return safe;
}

// Open MPI's job key is a secret, so only a digest of it may appear in a name.
std::string digest(std::string_view text) { return std::to_string(std::hash<std::string_view>{}(text) % 1'000'000); }

// MPICH's launcher names no job, but gives its proxy on every node the same address to report to.
std::string hydra_job() {
  const std::string path = "/proc/" + std::to_string(getppid()) + "/cmdline";
  std::array<char, 1024> words{};
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  const ssize_t size = read(file, words.data(), words.size() - 1);
  close(file);
  constexpr std::string_view kFlag = "--control-port";
  const std::string_view text(words.data(), size > 0 ? static_cast<size_t>(size) : 0);
  const size_t flag = text.find(kFlag);
  return flag == std::string_view::npos || flag + kFlag.size() >= text.size()
             ? ""
             : file_safe(&words[flag + kFlag.size() + 1]);
}

std::string job_name(const Launcher& launcher) {
  // torchrun calls every job "none" unless told otherwise, and reuses its port.
  const std::string_view torch_run = variable("TORCHELASTIC_RUN_ID");
  const bool unnamed = launcher.rank == std::string_view("RANK") && (torch_run.empty() || torch_run == "none") &&
                       variable("SLURM_STEP_ID").empty();
  std::string job;
  for (const char* name : launcher.job) {
    const std::string_view value = variable(name);
    if (value.empty() || unnamed) continue;
    if (!job.empty()) job += '.';
    job += std::string_view(name).starts_with("OMPI_MCA") ? digest(value) : file_safe(value.substr(0, 64));
  }
  if (job.empty() && std::string_view(launcher.rank).starts_with("PMI_")) job = hydra_job();
  return job.empty() ? std::to_string(getppid()) : job;
}

// A batch script and an interactive allocation have a task's variables without being a job step.
bool outside_slurm_step() {
  constexpr size_t kDigitsOfReservedSteps = 10;
  const std::string_view step = variable("SLURM_STEP_ID");
  return step.empty() ? variable("ENVIRONMENT") == "BATCH" : step.size() >= kDigitsOfReservedSteps;
}

}  // namespace

Launch detect_launch() {
  for (const Launcher& launcher : kLaunchers) {
    const auto rank = number(launcher.rank);
    if (!rank || (launcher.rank == std::string_view("SLURM_PROCID") && outside_slurm_step())) continue;
    auto ranks = number(launcher.size[0]);
    if (!ranks) ranks = number(launcher.size[1]);
    if (ranks && *ranks <= *rank) ranks.reset();
    return {rank, ranks, job_name(launcher)};
  }
  return {};
}

std::string default_folder_name(const std::string& program, const Launch& launch) {
  const std::string name = file_safe(program.substr(program.rfind('/') + 1, 64));
  return "gpuleak." + name + "." + (launch.job.empty() ? std::to_string(getpid()) : launch.job);
}

}  // namespace gpuleak
