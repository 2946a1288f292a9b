// Where the search starts: the program's variables, and the stacks that are still in use.
#pragma once
#include <deque>
#include <map>

#include "interpose/loader/module_file.h"
#include "interpose/reach/memory.h"
#include "interpose/reach/tasks.h"
#include "report/format/reach.h"

namespace gpuleak::reach {

struct Start {
  Range range;
  Root root = Root::none;  // none where a pointer is only a reason for doubt
  const char* symbol = "";
};

using ThreadPointers = std::map<uint32_t, uintptr_t>;  // by thread id

class Roots {
 public:
  // The driver's data and that of known libraries are no roots: what those remember, the program cannot release.
  Roots(Memory& memory, const ThreadPointers& threads);

  bool program_is_stripped() const { return program_is_stripped_; }
  const std::vector<Range>& modules() const { return modules_; }

  // Function-local statics and thread-locals.
  const std::vector<Start>& singleton_homes() const { return singleton_homes_; }
  const std::vector<Start>& globals() const { return globals_; }
  // The data of files without symbols.
  const std::vector<Start>& nameless() const { return nameless_; }
  // Of the callers of exit, and of sleeping threads.
  std::vector<Start> stacks(std::vector<Mapping>& mappings, const std::vector<Task>& tasks) const;

 private:
  void add_variables(const loader::Module& module, const std::vector<uintptr_t>& thread_blocks);

  const ThreadPointers& threads_;
  std::deque<loader::ModuleFile> files_;
  std::vector<Range> modules_;
  std::vector<uintptr_t> thread_blocks_;  // of every module's thread-locals
  std::vector<Start> singleton_homes_;
  std::vector<Start> globals_;
  std::vector<Start> nameless_;
  bool program_is_stripped_ = false;
};

}  // namespace gpuleak::reach
