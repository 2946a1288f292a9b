// The modules that are loaded now.
#pragma once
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

  bool contains(const void* address) const { return reinterpret_cast<uintptr_t>(address) - start < end - start; }
  const ElfW(Phdr) * segment(uint32_t type) const;
  ElfImage image() const;
  std::string build_id() const;
  std::string absolute_path() const;
};

// No module is unloaded during a visit, which must not call the loader.
void for_each_module(const std::function<void(const Module&)>& visit);
std::optional<Module> module_at(const void* address);
bool is_mapped(const void* address);

struct Generation {
  unsigned long long loads = 0;
  unsigned long long unloads = 0;
  bool operator==(const Generation&) const = default;
};
Generation generation();

// Points one of a module's import slots at `target`.
bool rebind(const Module& module, void** slot, void* target);

}  // namespace gpuleak::loader
