// The modules that are loaded now.
#pragma once
#include <atomic>
#include <functional>
#include <optional>
#include <string>

#include "interpose/loader/elf_image.h"

namespace gpuleak::loader {

struct Module {
  std::string name;  // as the loader has it: empty for the program, and possibly relative
  uintptr_t bias = 0;
  uintptr_t start = 0;
  uintptr_t end = 0;
  std::span<const ElfW(Phdr)> segments;  // only while it stays loaded
  size_t tls_number = 0;                 // 0 if it has no thread-locals

  bool contains(const void* address) const { return reinterpret_cast<uintptr_t>(address) - start < end - start; }
  const ElfW(Phdr) * segment(uint32_t type) const;
  // The PF_ flags of the loaded segment around an address; 0 if there is none.
  uint32_t permissions_at(const void* address) const;
  ElfImage image() const;
  std::string build_id() const;
  std::string absolute_path() const;
};

// No module is unloaded during a visit, which must not call the loader.
void for_each_module(const std::function<void(const Module&)>& visit);
std::optional<Module> module_at(const void* address);
// By which this library can be opened again. It is never freed.
char* own_name();
bool is_mapped(const void* address);
// It goes by the module that valgrind preloads.
bool under_valgrind();

struct Generation {
  unsigned long long loads = 0;
  unsigned long long unloads = 0;
  bool operator==(const Generation&) const = default;
};
Generation generation();

// The modules that were loaded since its owner last dealt with them.
class NewModules {
 public:
  bool any(Generation now) const { return now.loads > loads_seen_; }
  // As for_each_module. Where some were unloaded again, it visits as many older ones too.
  void for_each(const std::function<void(const Module&)>& visit) const;
  void mark_seen(Generation then) { loads_seen_ = then.loads; }

 private:
  std::atomic<unsigned long long> loads_seen_{0};
};

// Points one of a module's import slots at `target`.
bool rebind(const Module& module, void** slot, void* target);

}  // namespace gpuleak::loader
