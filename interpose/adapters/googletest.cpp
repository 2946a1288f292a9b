// GoogleTest is usually linked statically, so it cannot be hooked, and its own queries take a lock that a listener
// which calls CUDA may hold. So its objects are read instead. Their layouts are found by what the words point to.
#include "interpose/adapters/googletest.h"

#include <cxxabi.h>

#include <algorithm>
#include <map>

#include "interpose/loader/module_file.h"
#include "interpose/system/clock.h"
#include "interpose/system/memory_file.h"

namespace gpuleak::adapters {
namespace {

using system::MemoryFile;

constexpr size_t kWordBytes = sizeof(uintptr_t);
constexpr const char* kGetInstance = "_ZN7testing8UnitTest11GetInstanceEv";

// The program's std::string, by its size in words.
enum class Strings : uint8_t { shared = 1, libcxx = 3, libstdcxx = 4 };

struct Symbols {
  uintptr_t unit_test = 0;
  uintptr_t get_instance = 0;
  uintptr_t suite_vtable = 0;
  uintptr_t in_death_test_child = 0;
  uintptr_t forked_child_flag = 0;
  Strings strings = Strings::libstdcxx;

  void take(std::string_view name, uintptr_t address) {
    if (name == "_ZZN7testing8UnitTest11GetInstanceEvE8instance") unit_test = address;
    if (name == kGetInstance) get_instance = address;
    if (name == "_ZTVN7testing9TestSuiteE" || name == "_ZTVN7testing8TestCaseE")
      suite_vtable = address + 2 * kWordBytes;
    if (name == "_ZN7testing8internal16InDeathTestChildEv") in_death_test_child = address;
    if (name == "_ZN7testing8internalL26g_in_fast_death_test_childE") forked_child_flag = address;
    if (!name.starts_with("_ZN7testing8TestInfoC")) return;
    if (name.find("St3__1") != std::string_view::npos) strings = Strings::libcxx;
    if (name.find("ERKSs") != std::string_view::npos) strings = Strings::shared;
  }

  bool in_forked_death_test() const {
    if (forked_child_flag != 0) return *reinterpret_cast<const bool*>(forked_child_flag);
    return in_death_test_child != 0 && reinterpret_cast<bool (*)()>(in_death_test_child)();
  }
};

Symbols find_symbols() {
  Symbols found;
  loader::for_each_module([&](const loader::Module& module) {
    if (found.suite_vtable != 0 || (!module.name.empty() && module.image().find(kGetInstance) == nullptr)) return;
    const auto take = [&](const loader::Symbol& symbol) {
      // This runs in every program, and most have nothing of it.
      const auto starts = [&](const char* start) { return loader::starts_with(symbol.name, start); };
      if (starts("_ZN7testing") || starts("_ZZN7testing") || starts("_ZTVN7testing"))
        found.take(symbol.name, module.bias + symbol.address);
    };
    const loader::ModuleFile file(module);
    if (!file.elf().for_each_symbol(take)) file.elf().for_each_symbol(take, SHT_DYNSYM);
  });
  // An exported one lacks the object's symbol.
  if (found.unit_test == 0 && found.get_instance != 0)
    found.unit_test = reinterpret_cast<uintptr_t (*)()>(found.get_instance)();
  return found;
}

class GoogleTest final : public recorder::TestFramework {
 public:
  GoogleTest(recorder::Recorder& recorder, const Symbols& symbols)
      : recorder_(recorder), symbols_(symbols), string_bytes_(static_cast<size_t>(symbols.strings) * kWordBytes) {}

  recorder::Test* running() override {
    if (closed_ || (running_info_ == nullptr && !find_layout())) return nullptr;
    const uintptr_t info = __atomic_load_n(running_info_.load(), __ATOMIC_RELAXED);
    if (info == 0) return nullptr;
    Known* latest = latest_;
    if (latest == nullptr || latest->first != info) latest_ = latest = &learn(info);
    return &latest->second;
  }

 private:
  using Known = std::pair<const uintptr_t, recorder::Test>;  // by its TestInfo

  std::string string_at(const MemoryFile& memory, uintptr_t address) const {
    constexpr size_t kLongest = 512;
    const auto words = memory.at<std::array<uintptr_t, 3>>(address);
    uintptr_t first = words[0];
    if (symbols_.strings == Strings::libcxx) first = (words[0] & 1) != 0 ? words[2] : address + 1;
    std::array<char, kLongest + 1> text{};
    if (address != 0) memory.read(first, text.data(), kLongest);
    return text.data();
  }

  // UnitTest has a mutex and then its implementation, which points back. That has the running suite, and after it the
  // running test, so nothing is found until a suite runs.
  bool find_layout() {
    constexpr int kEagerLooks = 1000;
    const std::lock_guard lock(mutex_);
    if (running_info_ != nullptr) return true;
    const uint64_t now = system::coarse_now();
    if (std::exchange(last_look_, now) == now && looks_ == kEagerLooks) return false;
    looks_ = std::min(looks_ + 1, kEagerLooks);

    const MemoryFile memory;
    const auto own = memory.at<std::array<uintptr_t, 12>>(symbols_.unit_test);
    const auto* inner = std::ranges::find_if(
        own, [&](uintptr_t word) { return word != 0 && memory.at(word + kWordBytes) == symbols_.unit_test; });
    if (inner == own.end()) return false;
    const auto words = memory.at<std::array<uintptr_t, 96>>(*inner);
    const auto* suite = std::ranges::find_if(
        words, [&](uintptr_t word) { return word != 0 && memory.at(word) == symbols_.suite_vtable; });
    if (suite == words.end()) return false;
    mutex_bytes_ = static_cast<size_t>(inner - own.begin() - 1) * kWordBytes;
    running_info_ = reinterpret_cast<uintptr_t*>(*inner) + (suite - words.begin()) + 1;
    // Registered after UnitTest's destructor, it runs before that.
    abi::__cxa_atexit([](void* self) { static_cast<GoogleTest*>(self)->close(); }, this, nullptr);
    return true;
  }

  // A TestInfo opens with its suite's name, its own, and pointers to the texts of its type and its value.
  Known& learn(uintptr_t info) {
    const std::lock_guard lock(mutex_);
    const auto [known, added] = tests_.try_emplace(info);
    if (!added) return *known;
    const MemoryFile memory;
    known->second.name = string_at(memory, info) + "." + string_at(memory, info + string_bytes_);
    const auto [type, value] = memory.at<std::array<uintptr_t, 2>>(info + 2 * string_bytes_);
    if (type != 0) known->second.parameter = "TypeParam = " + string_at(memory, type);
    if (value != 0) known->second.parameter = "GetParam() = " + string_at(memory, value);
    return *known;
  }

  // It ends with its result: a mutex, and a vector of parts that each open with their kind.
  TestOutcome outcome_of(const MemoryFile& memory, uintptr_t info) const {
    constexpr int32_t kSuccess = 0;
    constexpr int32_t kSkip = 3;
    const size_t part_bytes = 3 * string_bytes_ + 2 * kWordBytes;
    const auto [first, end] =
        memory.at<std::array<uintptr_t, 2>>(info + 3 * string_bytes_ + 6 * kWordBytes + mutex_bytes_);
    if (end < first || (end - first) % part_bytes != 0) return TestOutcome::unfinished;
    for (uintptr_t part = first; part != end; part += part_bytes) {
      int32_t kind = -1;
      memory.read(part, &kind, sizeof kind);
      if (kind != kSuccess) return kind > kSuccess && kind <= kSkip ? TestOutcome::failed : TestOutcome::unfinished;
    }
    return TestOutcome::passed;
  }

  void close() {
    if (recorder::Recorder::current() != &recorder_ || recorder::this_thread.busy) return closed_.store(true);
    recorder::shielded(&recorder_, [&] {
      recorder_.tests.label();
      const recorder::Test* unfinished = running();
      closed_ = true;
      const MemoryFile memory;
      const std::lock_guard lock(mutex_);
      for (auto& [info, test] : tests_) {
        if (&test == unfinished || !memory) continue;
        test.outcome = outcome_of(memory, info);
        recorder_.tests.store_outcome(test);
      }
    });
  }

  recorder::Recorder& recorder_;
  const Symbols symbols_;
  const size_t string_bytes_;
  std::atomic<uintptr_t*> running_info_{nullptr};
  std::atomic<Known*> latest_{nullptr};
  std::atomic<bool> closed_{false};
  std::mutex mutex_;
  size_t mutex_bytes_ = 0;
  int looks_ = 0;
  uint64_t last_look_ = 0;
  std::map<uintptr_t, recorder::Test> tests_;
};

}  // namespace

void follow_googletest(recorder::Recorder& recorder) {
  const Symbols symbols = find_symbols();
  const auto starts_death_test = [](const std::string& word) {
    return word.starts_with("--gtest_internal_run_death_test=");
  };
  if (std::ranges::any_of(recorder.identity.command, starts_death_test) || symbols.in_forked_death_test())
    recorder.ledger.notice(ledger::Topic::death_test, "");
  if (symbols.unit_test != 0 && symbols.suite_vtable != 0) recorder.tests.follow(*new GoogleTest(recorder, symbols));
}

}  // namespace gpuleak::adapters
