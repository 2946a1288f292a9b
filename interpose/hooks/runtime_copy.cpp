#include "interpose/hooks/runtime_copy.h"

#include <algorithm>
#include <set>

#include "interpose/loader/module_file.h"

namespace gpuleak::hooks {
namespace {

bool is_plain_code(const loader::Module& module, const void* address) {
  return module.permissions_at(address) == (PF_R | PF_X);
}

}  // namespace

RuntimeCopy::RuntimeCopy(loader::Module module) : module_(std::move(module)) {
  shared_ = loader::starts_with(module_.image().soname(), "libcudart");
  if (shared_) {
    read_exports();
  } else {
    has_symbols_ = read_symbol_table();
  }
  find_stretches();
}

void RuntimeCopy::read_exports() {
  const loader::ElfImage image = module_.image();
  for (RuntimeCall& call : runtime_calls()) {
    for (const char* suffix : {"", "_ptsz", "_ptds"}) {
      const std::string symbol = call.name.text + std::string(suffix);
      add(call, symbol, image.find(symbol.c_str()));
    }
  }
}

bool RuntimeCopy::read_symbol_table() {
  const loader::ModuleFile file(module_);
  return file.elf().for_each_symbol([&](const loader::Symbol& symbol) {
    if (RuntimeCall* call = symbol.type == STT_FUNC ? find_runtime_call(symbol.name) : nullptr)
      add(*call, symbol.name, reinterpret_cast<void*>(module_.bias + symbol.address));
  });
}

void RuntimeCopy::add(RuntimeCall& call, std::string symbol, void* address) {
  const auto is_same = [&](const Function& known) { return known.diversion.function == address; };
  if (is_plain_code(module_, address) && std::ranges::none_of(functions_, is_same)) {
    functions_.push_back({{&call, address}, std::move(symbol)});
  }
}

void RuntimeCopy::find_stretches() {
  constexpr uintptr_t kWidestGap = 64 << 10;
  std::set<uintptr_t> pages;
  for (const Function& function : functions_)
    pages.insert(page_of(reinterpret_cast<uintptr_t>(function.diversion.function)));
  for (const uintptr_t page : pages) {
    uintptr_t reached = !stretches_.empty() ? stretches_.back().end : 0;
    while (page - reached <= kWidestGap && reached < page && is_plain_code(module_, reinterpret_cast<void*>(reached)))
      reached += page_size();
    if (reached != page) stretches_.push_back({page, page});
    stretches_.back().end = page + page_size();
  }
}

void RuntimeCopy::find_importers() {
  imports_.clear();
  if (!shared_) return;
  // With another definition about, there is no telling where a slot that is still lazy will lead.
  int definitions = 0;
  loader::for_each_module(
      [&](const loader::Module& module) { definitions += module.image().find("cudaFree") != nullptr ? 1 : 0; });
  loader::for_each_module([&](const loader::Module& importer) {
    importer.image().for_each_import([&](const char* name, void** slot) {
      if (!loader::starts_with(name, "cuda") && !loader::starts_with(name, "__cuda")) return;
      const auto function = std::ranges::find(functions_, std::string_view(name), &Function::symbol);
      if (function == functions_.end()) return;
      if (*slot == function->diversion.function || (definitions == 1 && importer.contains(*slot))) {
        imports_.push_back({importer, slot, &*function});
      }
    });
  });
}

bool RuntimeCopy::divert(CodePatcher& patcher, bool may_patch, OthersAreAsleep others_are_asleep) {
  WritableCode code;
  // The end of each caller of cuInit leads here, and the first has done the work.
  if (may_patch && std::ranges::none_of(functions_, &Function::patched)) {
    for (const WritableCode::Pages pages : stretches_) code.include(pages);
  }
  bool all_seen = has_symbols_;
  for (Function& function : functions_) {
    if (function.patched || function.entry != nullptr) continue;
    function.patched = may_patch && patcher.divert(function.diversion, code, others_are_asleep);
    if (!function.patched && shared_) function.entry = patcher.make_entry(function.diversion, code);
    if (function.diversion.call->effect() == Effect::releases)
      all_seen &= function.patched || function.entry != nullptr;
  }
  for (const Import& import : imports_) {
    if (import.function->entry != nullptr) loader::rebind(import.importer, import.slot, import.function->entry);
  }
  return all_seen;
}

}  // namespace gpuleak::hooks
