// One module's copy of the CUDA runtime, static or shared, and the diverting of its calls.
#pragma once
#include "interpose/hooks/code_patcher.h"
#include "interpose/loader/modules.h"

namespace gpuleak::hooks {

class RuntimeCopy {
 public:
  // It reads the module's file, unless the module exports the runtime's calls.
  explicit RuntimeCopy(loader::Module module);

  const loader::Module& module() const { return module_; }
  // Finds the modules that import its calls, in case these cannot be patched.
  void find_importers();
  // False if calls remain unseen. Safe in a forked child.
  bool divert(CodePatcher& patcher, bool may_patch, OthersAreAsleep others_are_asleep);

 private:
  struct Function {
    Diversion diversion;
    std::string symbol;
    bool patched = false;
    void* entry = nullptr;
  };
  struct Import {
    loader::Module importer;
    void** slot;
    Function* function;
  };

  void read_exports();
  bool read_symbol_table();
  void find_stretches();
  void add(RuntimeCall& call, std::string symbol, void* address);

  loader::Module module_;
  bool shared_ = false;
  bool has_symbols_ = true;
  std::vector<Function> functions_;             // fixed after construction: the hook keeps their addresses
  std::vector<WritableCode::Pages> stretches_;  // of code, in which they lie close together
  std::vector<Import> imports_;
};

}  // namespace gpuleak::hooks
