#include "interpose/recorder/tests.h"

#include <map>

namespace gpuleak::recorder {
namespace {

// Never destroyed, since other threads may be in it. Only its own thread touches `inner`, so a fork finds no lock.
struct Scope {
  Test test;
  Scope* outer = nullptr;
  std::map<std::string, Scope, std::less<>> inner;
  bool ever_failed = false;
  Scope* older_top = nullptr;  // keeps those of ended threads reachable, for leak checkers

  bool is_top() const { return outer == nullptr; }
};

constinit std::atomic<Scope*> newest_top{nullptr};
constinit std::atomic<Scope*> latest_scope{nullptr};
[[gnu::tls_model("initial-exec")]] constinit thread_local Scope* own_scope = nullptr;

Scope* open_scope() { return own_scope != nullptr && !own_scope->is_top() ? own_scope : nullptr; }

}  // namespace

void Tests::begin_scope(std::string_view name) {
  if (own_scope == nullptr) {
    own_scope = new Scope;
    own_scope->older_top = newest_top.exchange(own_scope);
  }
  const auto [entry, added] = own_scope->inner.try_emplace(std::string(name));
  Scope& scope = entry->second;
  if (added) {
    scope.outer = own_scope;
    scope.test.name = (own_scope->is_top() ? "" : own_scope->test.name + "/") + entry->first;
  }
  scope.test.outcome = TestOutcome::unfinished;
  latest_scope = own_scope = &scope;
  any_ = true;
}

Test* Tests::end_scope(bool failed) {
  Scope* scope = open_scope();
  if (scope == nullptr) return nullptr;
  scope->ever_failed |= failed;
  scope->test.outcome = scope->ever_failed ? TestOutcome::failed : TestOutcome::passed;
  own_scope = scope->outer;
  Scope* expected = scope;
  latest_scope.compare_exchange_strong(expected, open_scope());
  return &scope->test;
}

std::string Tests::open_scope_name() { return open_scope() != nullptr ? open_scope()->test.name : ""; }

void Tests::follow(TestFramework& framework) {
  framework_ = &framework;
  any_ = true;
}

ledger::Id Tests::stored_label(const Test& test) const {
  const uint64_t stored = test.stored;
  return stored >> 32 == generation_ ? static_cast<ledger::Id>(stored) : 0;
}

ledger::Id Tests::label_of_running() {
  TestFramework* framework = framework_;
  Test* test = framework != nullptr ? framework->running() : nullptr;
  if (test == nullptr) {
    Scope* scope = open_scope() != nullptr ? open_scope() : latest_scope.load();
    if (scope == nullptr) return 0;
    test = &scope->test;
  }
  if (const ledger::Id known = stored_label(*test)) return known;

  const std::lock_guard lock(mutex_);
  if (const ledger::Id known = stored_label(*test)) return known;
  const ledger::Id id =
      ledger_.append(ledger::Test{{}, ledger_.text(test->name), ledger_.text(test->parameter), {}, {}}).id;
  const ledger::Id label = ledger_.relabel(0, [id](ledger::Label& said) { said.test = id; });
  test->stored = uint64_t{generation_} << 32 | label;
  store_outcome(*test);  // it may have ended meanwhile
  return label;
}

void Tests::store_outcome(const Test& test) {
  if (const ledger::Id label = stored_label(test))
    ledger::publish(ledger_.at<ledger::Test>(ledger_.at<ledger::Label>(label).test).outcome, test.outcome.load());
}

}  // namespace gpuleak::recorder
