// Running out of memory ends the command at once, with a message. An exception would not do: streams swallow it and
// leave half a text, and the JSON library allocates in its destructors.
#pragma once
#include <string>
#include <string_view>

namespace gpuleak::report {

// Call it before any thread starts. What must be undone even then is registered later, with std::at_quick_exit.
void exit_when_out_of_memory(int status);

// The attribute is part of the type that libdw asks for.
__attribute__((noreturn)) void out_of_memory();

// What this thread does while this lives, for that message: Activity("reading", file).
class Activity {
 public:
  Activity(std::string_view doing, std::string_view subject);
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

  // From the outermost, and without allocating.
  void print() const;

 private:
  std::string words_;
  const Activity* outer_;
};

// For a scope that calls C libraries, which answer a lack of memory as they do a missing or damaged file.
class AllocationWatch {
 public:
  AllocationWatch();
  AllocationWatch(const AllocationWatch&) = delete;
  AllocationWatch& operator=(const AllocationWatch&) = delete;
  ~AllocationWatch();

  // Inside such a scope, before another failure can hide this one in errno.
  static void check();
};

}  // namespace gpuleak::report
