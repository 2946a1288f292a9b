#include "report/format/launcher.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>
#include <tuple>
#include <vector>

#include "report/format/live_process.h"
#include "report/format/text_tools.h"
#include "report/format/variables.h"

namespace gpuleak {
namespace {

enum class Family : uint8_t {
  torch,  // torchrun, DeepSpeed, and any script that prepares for torch.distributed
  pmi,    // also set by Slurm's MPI plug-ins
  mpi,
  slurm,
};

struct Launcher {
  Family family;
  const char* rank;
  std::array<const char*, 2> size;  // the first that is set
  std::array<const char*, 4> job;   // all that are set
};

// Where the ancestors do not show which is the innermost, the first of these wins.
constexpr auto kLaunchers = std::to_array<Launcher>({
    {Family::torch, "RANK", {"WORLD_SIZE"}, {"TORCHELASTIC_RUN_ID", "MASTER_ADDR", "MASTER_PORT"}},
    {Family::mpi,
     "OMPI_COMM_WORLD_RANK",
     {"OMPI_COMM_WORLD_SIZE"},
     {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}},
    {Family::mpi, "MV2_COMM_WORLD_RANK", {"MV2_COMM_WORLD_SIZE"}, {"MPIRUN_ID"}},
    {Family::pmi, "PMIX_RANK", {"PMIX_SIZE", "SLURM_STEP_NUM_TASKS"}, {"PMIX_NAMESPACE"}},
    {Family::pmi, "PMI_RANK", {"PMI_SIZE"}, {"I_MPI_HYDRA_UUID", "PMI_JOBID", "PALS_APID", "FLUX_JOB_ID"}},
    {Family::pmi, "PMI_ID", {"PMI_SIZE"}, {"I_MPI_HYDRA_UUID", "PMI_JOBID"}},
    {Family::mpi, "PALS_RANKID", {"PMI_SIZE"}, {"PALS_APID"}},
    {Family::mpi, "FLUX_TASK_RANK", {"FLUX_JOB_SIZE"}, {"FLUX_JOB_ID"}},
    {Family::mpi, "JSM_NAMESPACE_RANK", {"JSM_NAMESPACE_SIZE"}, {"PMIX_NAMESPACE"}},
    {Family::slurm, "SLURM_PROCID", {"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"}, {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
});

// These hand their ranks the whole environment in which the job was submitted, and never set RANK themselves.
constexpr auto kDaemons = std::to_array<std::string_view>({"slurmstepd", "orted", "prted", "hydra_pmi_proxy"});

std::string_view value_of(const char* name) {
  const char* value = name != nullptr ? std::getenv(name) : nullptr;
  return value != nullptr ? value : "";
}

std::optional<int32_t> number(const char* name) { return report::whole_number<int32_t>(value_of(name)); }

std::optional<int32_t> first_number(const std::array<const char*, 2>& names) {
  const auto first = number(names[0]);
  return first ? first : number(names[1]);
}

// A launcher whose variables are set, and where they came from.
struct Candidate {
  const Launcher* launcher = nullptr;
  int32_t rank = 0;
  std::optional<int32_t> ranks;
  int depth = 0;                       // how many ancestors were started with the same variables
  bool through_prompt = false;         // one of those is an interactive shell
  LiveProcess task;                    // the oldest of those, or else this process
  std::optional<LiveProcess> starter;  // the nearest ancestor without them: the launcher, on this node

  [[nodiscard]] bool is(Family family) const { return launcher->family == family; }
  [[nodiscard]] std::string_view starter_name() const { return starter ? std::string_view(starter->name()) : ""; }
};

bool has_same_variables(const LiveProcess& process, const Launcher& launcher) {
  const auto same = [&](const char* name) { return name == nullptr || process.variable(name) == value_of(name); };
  return same(launcher.rank) && std::ranges::all_of(launcher.size, same) && std::ranges::all_of(launcher.job, same);
}

Candidate trace(const Launcher& launcher, int32_t rank) {
  Candidate found{&launcher, rank, first_number(launcher.size), 0, false, LiveProcess::self(), std::nullopt};
  if (found.ranks && *found.ranks <= rank) found.ranks.reset();
  for (found.starter = found.task.parent(); found.starter; found.starter = found.starter->parent()) {
    if (found.starter->is_subshell()) continue;
    if (!has_same_variables(*found.starter, launcher)) break;
    ++found.depth;
    found.through_prompt |= found.starter->is_interactive_shell();
    found.task = *found.starter;
  }
  return found;
}

// A batch script, an allocation's shell and `srun --pty` have a task's variables without being one of several ranks.
bool is_slurm_shell(const Candidate& slurm) {
  constexpr size_t kDigitsOfReservedSteps = 10;
  const std::string_view step = value_of("SLURM_STEP_ID");
  if (step.empty() ? value_of("ENVIRONMENT") == "BATCH" : step.size() >= kDigitsOfReservedSteps) return true;
  if (value_of("SLURM_PTY_PORT").empty()) return false;
  // Steps that are started from such a shell inherit its port. But only in its own does the first task have a terminal,
  // and the others /dev/null.
  const bool muted = slurm.task.file(STDIN_FILENO) == "/dev/null" && slurm.task.file(STDERR_FILENO) == "/dev/null";
  return slurm.starter_name() != "slurmstepd" || slurm.task.has_terminal() || muted;
}

// The launchers of which this process is a rank, innermost first.
std::vector<Candidate> find_launchers() {
  std::vector<Candidate> found;
  for (const Launcher& launcher : kLaunchers) {
    if (const auto rank = number(launcher.rank)) found.push_back(trace(launcher, *rank));
  }
  if (!found.empty() && found.back().is(Family::slurm) && is_slurm_shell(found.back())) {
    const int depth = found.back().depth;
    found.pop_back();
    std::erase_if(found, [&](const Candidate& other) { return other.is(Family::pmi) && other.depth == depth; });
  }
  // What a shell inherited says nothing of the commands that are typed into it.
  std::erase_if(found, [](const Candidate& candidate) { return candidate.through_prompt; });
  std::ranges::sort(found, {}, [](const Candidate& candidate) {
    const bool passed_on =
        candidate.is(Family::torch) && std::ranges::find(kDaemons, candidate.starter_name()) != kDaemons.end();
    return std::tuple(candidate.depth, passed_on, candidate.launcher);
  });
  return found;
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

std::string digest(std::string_view text) { return std::to_string(std::hash<std::string_view>{}(text) % 1'000'000); }

void extend(std::string& name, std::string_view part) {
  constexpr size_t kLongestPart = 40;
  if (part.empty()) return;
  if (!name.empty()) name += '.';
  name += file_safe(part.substr(0, kLongestPart));
  if (part.size() > kLongestPart) name += '-' + digest(part);
}

bool is_loopback(std::string_view address) {
  return address == "localhost" || address.starts_with("127.") || address == "::1";
}

// The master's address and port are the job's for as long as it runs.
std::string torch_name() {
  std::string name;
  // torchrun calls every job "none" unless told otherwise.
  if (const std::string_view id = value_of("TORCHELASTIC_RUN_ID"); id != "none") extend(name, id);
  const std::string_view address = value_of("MASTER_ADDR");
  utsname host{};
  uname(&host);
  extend(name, is_loopback(address) ? std::string_view(host.nodename) : address);
  extend(name, value_of("MASTER_PORT"));
  return name;
}

std::string name_of(const Candidate& candidate) {
  if (candidate.is(Family::torch)) return torch_name();
  std::string name;
  // MPICH's launcher names no job, but gives its proxy on every node the same address to report to.
  if (candidate.starter) extend(name, candidate.starter->argument_after("--control-port"));
  if (!name.empty()) return name;
  for (const char* source : candidate.launcher->job) {
    const std::string_view value = value_of(source);
    if (value.empty()) continue;
    // Open MPI's job key is a secret, so only a digest of it may appear in a name.
    extend(name, std::string_view(source).starts_with("OMPI_MCA") ? digest(value) : std::string(value));
  }
  return name;
}

bool torch_is_on_one_node(const Candidate& torch) {
  const auto here = first_number({"LOCAL_WORLD_SIZE", "LOCAL_SIZE"});
  return here ? here == torch.ranks : is_loopback(value_of("MASTER_ADDR"));
}

}  // namespace

Launch detect_launch() {
  const std::vector<Candidate> launchers = find_launchers();
  if (launchers.empty()) return {};
  const Candidate& inner = launchers.front();
  Launch launch;
  launch.rank = inner.rank;
  launch.alone = value_of(variable::kAlone.name) == variable::kAlone.setting;
  if (!launch.alone) launch.ranks = inner.ranks;
  launch.name = name_of(inner);

  // The next job may use the same port. A launcher further out tells them apart, unless it started one node's part.
  bool may_recur = inner.is(Family::torch);
  if (may_recur && launchers.size() > 1 && launchers[1].ranks != 1) {
    const std::string outer = name_of(launchers[1]);
    extend(launch.name, outer);
    may_recur = outer.empty();
  }
  std::string with_pid = launch.name;
  extend(with_pid, inner.starter ? inner.starter->pid() : std::to_string(getppid()));
  const bool one_node = may_recur && torch_is_on_one_node(inner);
  launch.job = launch.name.empty() || one_node ? with_pid : launch.name;
  // Two jobs can be given one run id, but not one address and port.
  const bool given = may_recur && (value_of("MASTER_ADDR").empty() || value_of("MASTER_PORT").empty());
  if (!launch.name.empty()) launch.key = one_node || given ? with_pid : launch.name;
  return launch;
}

std::string default_folder_name(const std::string& program, const Launch& launch) {
  const std::string name = file_safe(program.substr(program.rfind('/') + 1, 64));
  return "gpuleak." + name + "." + (launch.job.empty() ? std::to_string(getpid()) : launch.job);
}

}  // namespace gpuleak
