#include "interpose/reach/roots.h"

#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#include "interpose/loader/lookup.h"
#include "report/format/known_libraries.h"

namespace gpuleak::reach {
namespace {

// Where a thread has a module's thread-locals; 0 if it has not used them. Its table has two words for each module,
// and its length before the first.
uintptr_t thread_block(Memory& memory, uintptr_t thread_pointer, size_t module) {
#if defined(__x86_64__)
  const uintptr_t table = memory.word(thread_pointer + kWord);
#else
  const uintptr_t table = memory.word(thread_pointer);
#endif
  const uintptr_t block = module <= memory.word(table - 2 * kWord) ? memory.word(table + module * 2 * kWord) : 0;
  return block != UINTPTR_MAX ? block : 0;
}

// C++ mangles its function into the name. In C and Fortran, GCC writes name.3 and Clang function.name.
bool is_local_static(std::string_view symbol) {
  if (symbol.starts_with("_Z")) return symbol.starts_with("_ZZ");
  return std::ranges::count(symbol, '.') == 1 && !symbol.starts_with('.');
}

// NVIDIA's static libraries name their inner symbols libcudart_static_<hash> and the like.
bool is_nvidias(std::string_view symbol) {
  return symbol.starts_with("libcu") && symbol.find("_static_") != symbol.npos;
}

// The stack pointer of whoever called exit. Above it there is only libc, if main has returned.
uintptr_t stack_above_exit() {
  struct Walk {
    void* exit = loader::next_startup_definition("exit");
    bool in_caller = false;
    uintptr_t stack_pointer = 0;
  } walk;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* data) {
        Walk& state = *static_cast<Walk*>(data);
        if (state.in_caller) {
          state.stack_pointer = _Unwind_GetCFA(frame);
          return _URC_END_OF_STACK;
        }
        state.in_caller = reinterpret_cast<void*>(_Unwind_GetRegionStart(frame)) == state.exit;
        return _URC_NO_REASON;
      },
      &walk);
  return walk.stack_pointer;
}

}  // namespace

Roots::Roots(Memory& memory, const ThreadPointers& threads) : threads_(threads) {
  const report::KnownLibraries libraries;
  bool in_time = true;
  loader::for_each_module([&](const loader::Module& module) {
    modules_.push_back({module.start, module.end});
    // An exception must not pass the loader, which holds its lock.
    try {
      memory.check_time();
      std::vector<uintptr_t> blocks;
      for (const auto& thread : threads) {
        const uintptr_t block = module.tls_number != 0 ? thread_block(memory, thread.second, module.tls_number) : 0;
        if (block != 0) blocks.push_back(block);
      }
      thread_blocks_.insert(thread_blocks_.end(), blocks.begin(), blocks.end());
      const std::string path = module.name.empty() ? module.absolute_path() : module.name;
      const report::Library* library = libraries.of_module(path, [](std::string_view) { return false; });
      if (loader::is_ours(reinterpret_cast<void*>(module.start))) return;
      if (library != nullptr && !library->holds_for_program()) return;
      const size_t nameless_before = nameless_.size();
      add_variables(module, blocks);
      program_is_stripped_ |= module.name.empty() && library == nullptr && nameless_.size() > nameless_before;
    } catch (const OutOfTime&) {
      in_time = false;
    }
  });
  if (!in_time) throw OutOfTime();
}

void Roots::add_variables(const loader::Module& module, const std::vector<uintptr_t>& thread_blocks) {
  const auto add = [&](const loader::Symbol& symbol) {
    if (symbol.size < kWord) return;
    const uintptr_t address = module.bias + symbol.address;
    const bool is_data =
        symbol.type == STT_OBJECT && (module.permissions_at(reinterpret_cast<void*>(address)) & PF_W) != 0;
    if ((!is_data && symbol.type != STT_TLS) || is_nvidias(symbol.name)) return;
    if (symbol.type == STT_TLS) {
      for (const uintptr_t block : thread_blocks) {
        const uintptr_t start = block + symbol.address;
        singleton_homes_.push_back({{start, start + symbol.size}, Root::thread_variable, symbol.name});
      }
    } else if (is_local_static(symbol.name)) {
      singleton_homes_.push_back({{address, address + symbol.size}, Root::local_static, symbol.name});
    } else {
      globals_.push_back({{address, address + symbol.size}, Root::global, symbol.name});
    }
  };
  const loader::ElfFile& file = files_.emplace_back(module).elf();
  if (file.for_each_symbol(add)) return;
  file.for_each_symbol(add, SHT_DYNSYM);
  for (const ElfW(Phdr) & segment : module.segments) {
    const uintptr_t start = module.bias + segment.p_vaddr;
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0)
      nameless_.push_back({{start, start + segment.p_memsz}});
    if (segment.p_type != PT_TLS) continue;
    for (const uintptr_t block : thread_blocks) nameless_.push_back({{block, block + segment.p_memsz}});
  }
}

std::vector<Start> Roots::stacks(std::vector<Mapping>& mappings, const std::vector<Task>& tasks) const {
  std::vector<Start> starts;
  const auto add = [&](Range range, Root root) {
    // A thread's variables lie at the top of its stack.
    for (const uintptr_t block : thread_blocks_) {
      if (range.contains(block)) range.end = block;
    }
    starts.push_back({range, root});
  };
  const auto add_thread = [&](uint32_t id, uintptr_t stack_pointer) {
    // The kernel put the auxiliary values on the first thread's stack. Any other has its thread pointer there.
    const auto known = threads_.find(id);
    const uintptr_t thread_pointer = known != threads_.end() ? known->second : stack_pointer;
    const uintptr_t home = id == static_cast<uint32_t>(getpid()) ? getauxval(AT_RANDOM) : thread_pointer;
    const Mapping* own_stack = item_around(mappings, home);
    if (own_stack == nullptr) return;
    if (own_stack->range.contains(stack_pointer)) return add({stack_pointer, own_stack->range.end}, Root::stack);
    // As on a fiber's stack: neither the end of that one nor the live part of its own is known.
    add(own_stack->range, Root::none);
    if (const Mapping* other = item_around(mappings, stack_pointer)) add({stack_pointer, other->range.end}, Root::none);
  };
  add_thread(static_cast<uint32_t>(syscall(SYS_gettid)), stack_above_exit());
  for (const Task& task : tasks) {
    if (task.asleep) add_thread(task.id, task.stack_pointer);
  }
  return starts;
}

}  // namespace gpuleak::reach
