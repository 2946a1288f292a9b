#include "interpose/reach/tasks.h"

#include <dirent.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>

#include "interpose/reach/memory.h"

namespace gpuleak::reach {
namespace {

// It names them cuda-EvtHandlr, or cuda and a number.
bool is_drivers(const std::string& status) {
  return status.starts_with("Name:\tcuda-EvtHandlr\n") || status.starts_with("Name:\tcuda0");
}

// The file ends with the stack pointer and the program counter, unless the thread runs.
uintptr_t stack_pointer_of(const std::string& folder) {
  const std::string call = system::read_file(folder + "/syscall");
  const size_t last = call.rfind(' ');
  const size_t before = last == std::string::npos || last == 0 ? std::string::npos : call.rfind(' ', last - 1);
  return before == std::string::npos ? 0 : std::strtoull(&call[before], nullptr, 16);
}

}  // namespace

std::vector<Task> other_tasks() {
  std::vector<Task> tasks;
  const std::unique_ptr<DIR, int (*)(DIR*)> list(opendir("/proc/self/task"), closedir);
  while (const dirent* entry = list ? readdir(list.get()) : nullptr) {
    const auto id = static_cast<uint32_t>(std::strtoul(entry->d_name, nullptr, 10));
    if (id == 0 || id == syscall(SYS_gettid)) continue;
    const std::string folder = std::string("/proc/self/task/") + entry->d_name;
    const std::string status = system::read_file(folder + "/status");
    if (status.empty() || is_drivers(status) || status.find("State:\tZ") != std::string::npos) continue;
    const bool asleep = status.find("State:\tS") != std::string::npos;
    tasks.push_back(
        {id, asleep, asleep ? stack_pointer_of(folder) : 0, status_number(status, "\nvoluntary_ctxt_switches:")});
  }
  return tasks;
}

}  // namespace gpuleak::reach
