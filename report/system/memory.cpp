#include "report/system/memory.h"

#include <fmt/core.h>
#include <libelf.h>
#include <malloc.h>
#include <sys/resource.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

#include "report/text/utf8.h"
#include "report/text/words.h"

namespace gpuleak::report {
namespace {

int status_without_memory = EXIT_FAILURE;
bool memory_is_limited = false;
std::string limit_and_remedy;
thread_local const Activity* current_activity = nullptr;
thread_local int open_watches = 0;

std::vector<std::string> memory_limits() {
  std::vector<std::string> limits;
  for (const auto& [resource, words] :
       {std::pair(RLIMIT_AS, "address space (ulimit -v)"), {RLIMIT_DATA, "data (ulimit -d)"}}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
      limits.push_back(fmt::format("{} of {}", format_bytes(limit.rlim_cur), words));
  }
  if (std::ifstream("/proc/sys/vm/overcommit_memory").get() == '2')
    limits.emplace_back("what this host can commit (vm.overcommit_memory is 2)");
  return limits;
}

void tell_of_no_memory() {
  std::fputs("gpuleak: out of memory", stderr);
  if (current_activity != nullptr) current_activity->print();
  std::fputs(limit_and_remedy.c_str(), stderr);
}

// libdw uses some of its allocations unchecked, and asserts on others.
void on_crash(int signal) {
  if (open_watches > 0 && errno == ENOMEM) out_of_memory();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void exit_when_out_of_memory(int status) {
  status_without_memory = status;
  limit_and_remedy = ", so there is no verdict\n";
  std::at_quick_exit(tell_of_no_memory);
  std::set_new_handler(out_of_memory);
  const std::vector<std::string> limits = memory_limits();
  memory_is_limited = !limits.empty();
  limit_and_remedy = fmt::format(
      ", so there is no verdict. {} and run `gpuleak report` on the same input, or do that on a larger host\n",
      memory_is_limited ? fmt::format("This process is limited to {}: raise that", format_list(limits))
                        : "No ulimit is set: free some memory");
  if (!memory_is_limited) return;
  // Each thread's own heap would reserve 64 MiB of the little that there is.
  mallopt(M_ARENA_MAX, 1);
  // The user's program inherits a signal that is ignored.
  for (const int signal : {SIGSEGV, SIGABRT}) {
    if (std::signal(signal, on_crash) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

void out_of_memory() {
  static std::mutex only_one_thread;
  only_one_thread.lock();
  std::quick_exit(status_without_memory);
}

Activity::Activity(std::string_view doing, std::string_view subject)
    : words_(fmt::format("{} {}", doing, terminal_safe(subject))), outer_(std::exchange(current_activity, this)) {}

Activity::~Activity() { current_activity = outer_; }

void Activity::print() const {
  if (outer_ != nullptr) outer_->print();
  std::fputs(outer_ != nullptr ? " and " : " while ", stderr);
  std::fputs(words_.c_str(), stderr);
}

AllocationWatch::AllocationWatch() {
  if (open_watches++ > 0) check();
  errno = 0;
}

AllocationWatch::~AllocationWatch() {
  --open_watches;
  check();
}

// With no limit, only an absurd request fails, as for a size in a damaged file.
void AllocationWatch::check() {
  if (!memory_is_limited) return;
  // libdw passes over a section that it could not decompress, and by then errno says something else.
  if (errno == ENOMEM || elf_errmsg(-1) == std::string_view("out of memory")) out_of_memory();
}

}  // namespace gpuleak::report
