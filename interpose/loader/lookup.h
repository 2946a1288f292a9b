// Finds definitions the way the loader would have, had this library not been in the way.
#pragma once
#include <link.h>

#include <atomic>

namespace gpuleak::loader {

// These four walk the modules loaded at start-up themselves, and are safe at any time.
// The definition that follows ours: another preload's, or libc's.
void* next_startup_definition(const char* name);
bool is_ours(const void* address);
// Whether RTLD_NEXT, asked from `caller`, would find our own definition of `name`.
bool next_from_caller_is_ours(const void* caller, const char* name);
bool precedes_us(const void* address);

// A libc function that this library replaces.
template <class Function>
class NextDefinition {
 public:
  constexpr explicit NextDefinition(const char* name) : name_(name) {}
  Function* get() {
    void* found = address_.load(std::memory_order_relaxed);
    if (found == nullptr) address_.store(found = next_startup_definition(name_), std::memory_order_relaxed);
    return reinterpret_cast<Function*>(found);
  }

 private:
  const char* name_;
  std::atomic<void*> address_{nullptr};
};

// The definitions of a function in the modules behind ours. If there is just one, every call must go there.
struct Definitions {
  void* first = nullptr;
  int count = 0;
  void* sole() const { return count == 1 ? first : nullptr; }
};
Definitions definitions_behind_us(const char* name);

// The rest call the loader. That waits for any dlopen under way, constructors included, and clears dlerror. So they
// serve inside the program's own loader calls, and elsewhere only to choose between several definitions.

// Whether the module around `address` exports `name`.
bool defines(const void* address, const char* name);

// libc's own dlsym, past every wrapper. A failure is left for dlerror.
void* libc_dlsym(void* handle, const char* name);
// The same, with no trace in dlerror.
void* quiet_dlsym(void* handle, const char* name);

// What a call of `name` from `caller` would be bound to, or null if the caller can see no definition.
void* definition_for(const void* caller, const char* name);

}  // namespace gpuleak::loader
