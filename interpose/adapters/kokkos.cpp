#include "interpose/adapters/kokkos.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "interpose/loader/module_file.h"
#include "interpose/recorder/recorder.h"

namespace gpuleak::adapters {
namespace {

struct KokkosSpace {
  std::array<char, 64> name;
};
using KokkosListener = void(KokkosSpace, const char*, const void*, uint64_t);

constinit std::atomic<KokkosListener*> users_tool{nullptr};

// The ledger keeps every text, and a program may number its labels.
ledger::Id store_view_label(ledger::Ledger& ledger, const char* label) {
  constexpr int kMostLabels = 16'384;
  static constinit std::atomic<int> labels{0};
  const std::string_view text = recorder::as_name(label);
  if (const ledger::Id known = ledger.known_text(text)) return known;
  if (labels >= kMostLabels) return 0;
  ++labels;
  return ledger.text(text);
}

void hear_allocation(KokkosSpace space, const char* label, const void* pointer, uint64_t bytes) {
  recorder::with_recorder([&](recorder::Recorder& recorder) {
    // Old releases give the address after a View's header.
    constexpr uint64_t kHeaderBytes = 128;
    const auto address = reinterpret_cast<uint64_t>(pointer);
    const auto name = [&](ledger::Slot& slot) {
      const ledger::Id text = store_view_label(recorder.ledger, label);
      slot.label = recorder.ledger.relabel(slot.label, [text](ledger::Label& said) { said.name = text; });
    };
    if (!recorder.tracker.amend({Resource::device_memory, address}, name))
      recorder.tracker.amend({Resource::device_memory, address - kHeaderBytes}, name);
  });
  if (KokkosListener* tool = users_tool) tool(space, label, pointer, bytes);
}

// A Kokkos without this text cannot load tools, and would warn about the variable.
bool looks_up_tools(const loader::Module& module) {
  return std::ranges::any_of(module.segments, [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && (segment.p_flags & (PF_R | PF_W)) == PF_R &&
           memmem(reinterpret_cast<void*>(module.bias + segment.p_vaddr), segment.p_filesz, kKokkosAllocation,
                  std::strlen(kKokkosAllocation)) != nullptr;
  });
}

// Loading a tool clears the callbacks that the program has set by itself.
bool may_have_callbacks(const loader::Module& module) {
  const auto is_set = [](uintptr_t callback) { return callback != 0; };
  // Larger than the table of any release, which is mostly padding.
  struct Callbacks {
    std::array<uintptr_t, 512> entries;
  };
  if (void* get = module.image().find_function("_ZN6Kokkos5Tools12Experimental13get_callbacksEv")) {
    constexpr size_t kInUse = 32;
    const Callbacks callbacks = reinterpret_cast<Callbacks (*)()>(get)();
    return std::ranges::any_of(std::span(callbacks.entries).first(kInUse), is_set);
  }
  bool any = false;
  const loader::ModuleFile file(module);
  const bool has_symbols = file.elf().for_each_symbol([&](const loader::Symbol& symbol) {
    if (symbol.type != STT_OBJECT || !loader::starts_with(symbol.name, "_ZN6Kokkos") ||
        std::strstr(symbol.name, "17current_callbacksE") == nullptr)
      return;
    const auto* first = reinterpret_cast<const uintptr_t*>(module.bias + symbol.address);
    any |= std::ranges::any_of(std::span(first, symbol.size / sizeof *first), is_set);
  });
  return any || !has_symbols;
}

}  // namespace

char* kokkos_tool_for(const void* caller) {
  char* tool = nullptr;
  if (recorder::this_thread.busy || std::getenv("KOKKOS_PROFILE_LIBRARY") != nullptr) return nullptr;
  recorder::shielded(nullptr, [&] {
    const auto kokkos = loader::module_at(caller);
    if (kokkos && looks_up_tools(*kokkos) && !may_have_callbacks(*kokkos)) tool = loader::own_name();
  });
  return tool;
}

void* listen_before_kokkos_tool(void* function) {
  // Later ones come from a tool that passes events on to others.
  static constinit std::atomic<bool> listening{false};
  if (listening.exchange(true)) return function;
  users_tool = reinterpret_cast<KokkosListener*>(function);
  return reinterpret_cast<void*>(hear_allocation);
}

}  // namespace gpuleak::adapters
