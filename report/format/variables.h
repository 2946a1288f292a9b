// gpuleak's environment variables. The man page and the docs list them from here.
#pragma once
#include <array>
#include <string_view>

namespace gpuleak::variable {

struct Variable {
  const char* name;
  std::string_view setting;  // the value that has the effect; empty where any does
  std::string_view effect;   // Markdown; empty if only gpuleak sets it, for child processes
};

constexpr Variable kDir{"GPULEAK_DIR", "",
                        "The report folder. The default is a new `gpuleak.PROGRAM.JOB` or `gpuleak.PROGRAM.PID` in the "
                        "working directory, shared by the run's ranks and children"};
constexpr Variable kPools{"GPULEAK_POOLS", "1", "Look [inside every pool](pools.md) that gpuleak can"};
constexpr Variable kTensors{"GPULEAK_TENSORS", "1", "The same for PyTorch's alone"};
constexpr Variable kPatch{"GPULEAK_PATCH", "0", "Patch no code, and miss some [late calls](recording.md#late-calls)"};
constexpr Variable kOrder{"GPULEAK_ORDER", "0", "Turn off the [checks of order](order.md)"};
constexpr Variable kFollow{
    "GPULEAK_FOLLOW", "1",
    "[Follow children](cli.md#processes) that clear or replace their environment, as `gpuleak run` "
    "does unless this is 0"};
constexpr Variable kQuiet{"GPULEAK_QUIET", "1", "The preload prints no line at exit"};
constexpr Variable kLedgerDir{"GPULEAK_LEDGER_DIR", "",
                              "Keep the ledger in this node-local folder, not beside the report"};
constexpr Variable kUnwinder{"GPULEAK_UNWINDER", "glibc",
                             "Do not load libunwind, and take stacks with glibc's slower unwinder"};
constexpr Variable kSearchMs{"GPULEAK_SEARCH_MS", "",
                             "How many milliseconds the [search for pointers](reach.md#the-search) at exit may take. "
                             "The default is 50, and 1,000 more for each GiB of heap"};
constexpr Variable kStacks{"GPULEAK_STACKS", "",
                           "How many [distinct stacks](recording.md#many-stacks) are kept whole, beyond one for each "
                           "live resource. The default is 250000"};
constexpr Variable kLibrary{"GPULEAK_LIBRARY", "",
                            "The preload that the `gpuleak` command uses, if not the one that is installed beside it"};
constexpr Variable kRankWait{"GPULEAK_RANK_WAIT", "",
                             "How many seconds the last wrapper of a job [waits](mpi.md#one-wrapper-for-each-rank) for "
                             "ranks that have not started. The default is 10"};
constexpr Variable kAlone{"GPULEAK_ALONE", "1",
                          "Judge each rank [by itself](mpi.md#ranks-that-cannot-meet), and expect no other"};

// The folder that the first process chose for itself.
constexpr Variable kAutoDir{"GPULEAK_AUTO_DIR", "", ""};
// FOLDER:RANK, once a process has left that rank's marker.
constexpr Variable kMarkedRank{"GPULEAK_MARKED_RANK", "", ""};
// Tells the records of one `gpuleak run` from others in its folder.
constexpr Variable kRunId{"GPULEAK_RUN_ID", "", ""};
// The pid of `gpuleak run`.
constexpr Variable kRunParent{"GPULEAK_RUN_PARENT", "", ""};
// Where `gpuleak run` hears of each process that uses CUDA; see announcement.h.
constexpr Variable kRunSocket{"GPULEAK_RUN_SOCKET", "", ""};
// The names of the variables that a parent put back for this process, which takes them out again.
constexpr Variable kAdded{"GPULEAK_ADDED", "", ""};

// JAX's own switch, which kPools sets.
constexpr const char* kJaxAllocator = "XLA_PYTHON_CLIENT_ALLOCATOR";
constexpr const char* kJaxWithoutPool = "cuda_async";

inline constexpr std::array kAll{kDir,       kPools,      kTensors,  kPatch,     kOrder,     kFollow,   kQuiet,
                                 kLedgerDir, kUnwinder,   kSearchMs, kStacks,    kLibrary,   kRankWait, kAlone,
                                 kAutoDir,   kMarkedRank, kRunId,    kRunParent, kRunSocket, kAdded};

}  // namespace gpuleak::variable
