// Random calls from several threads at once, against a reference that keeps plain maps.
#include <catch2/catch.hpp>
#include <mutex>
#include <random>
#include <thread>

#include "tests/unit/interpose/model_fixture.h"

namespace gpuleak::test {
namespace {

constexpr unsigned kThreads = 4;
constexpr int kSteps = 4000;
using Tally = std::map<std::string, record::Usage>;  // by kind of incident, or "held"

void count(Tally& tally, std::string_view what, uint64_t number, uint64_t bytes) {
  record::Usage& usage = tally[std::string(what)];
  usage = {usage.count + number, usage.bytes + bytes};
  if (usage.count == 0) tally.erase(std::string(what));
}

// Addresses that any thread may take, as from the driver, and that any other may release.
class SharedHeap {
 public:
  static constexpr uint64_t kBytes = 7;

  void step(Model& model, const Call& call, bool allocate) {
    const std::optional<uint64_t> address = take(allocate ? free_ : held_);
    if (!address) return;
    if (allocate) {
      model.tracker.acquire(call.caller(), {.resource = Resource::pool_memory, .address = *address, .bytes = kBytes});
      return give(held_, *address);
    }
    checks::Release release;
    checks::begin_release(call, {Resource::pool_memory, *address}, release);
    give(free_, *address);  // before the release has returned
    checks::end_release(call, release, {Resource::pool_memory}, kSuccess);
  }
  uint64_t held() const { return held_.size(); }

 private:
  std::optional<uint64_t> take(std::vector<uint64_t>& from) {
    const std::lock_guard lock(mutex_);
    if (from.empty()) return std::nullopt;
    const uint64_t address = from.back();
    from.pop_back();
    return address;
  }
  void give(std::vector<uint64_t>& to, uint64_t address) {
    const std::lock_guard lock(mutex_);
    to.push_back(address);
  }

  std::mutex mutex_;
  std::vector<uint64_t> free_{8, 16, 24, 32, 40, 48};
  std::vector<uint64_t> held_;
};

// One thread, with a context and handles of its own.
class Player {
 public:
  Player(Model& model, unsigned number, unsigned seed)
      : model_(model), random_(seed * kThreads + number), base_(uint64_t{number + 1} << 32), context_(base_) {
    for (ledger::Id& stack : stacks_) stack = model.stack("call");
  }

  void play(SharedHeap& heap) {
    for (int step = 0; step < kSteps; ++step) {
      const Call call{model_.tracker, model_.checks, thread_, stacks_.at(random_() % stacks_.size()),
                      static_cast<uint64_t>(step) * 1'000'000};
      const uint64_t choice = random_() % 100;
      const uint64_t handle = base_ + random_() % 64 * 4096;
      if (choice < 30) {
        heap.step(model_, call, choice % 2 == 0);
      } else if (choice < 60) {
        acquire(call, handle);
      } else if (choice < 85) {
        release(call, handle, choice < 80);
      } else if (choice < 99) {
        use(call, handle);
      } else {
        reset(call);
      }
    }
  }

  void add_expected(Tally& tally) const {
    for (const auto& [what, usage] : expected_) count(tally, what, usage.count, usage.bytes);
    for (const auto& [handle, known] : known_) {
      if (known.state == State::live && !known.explained) count(tally, "held", 1, known.bytes);
    }
  }

 private:
  enum class State : uint8_t { live, released, swept };
  struct Known {
    State state;
    uint64_t bytes;
    bool explained;
  };

  void acquire(const Call& call, uint64_t handle) {
    if (known_.contains(handle) && known_[handle].state == State::live) return;
    known_[handle] = {State::live, random_() % 1000, false};
    model_.tracker.acquire(call.caller(), {.resource = Resource::stream,
                                           .address = handle,
                                           .bytes = known_[handle].bytes,
                                           .context = &model_.tracker.contexts().open(context_, 0),
                                           .dies_with_context = true});
  }

  void release(const Call& call, uint64_t handle, bool driver_is_well) {
    const auto known = known_.find(handle);
    if (known == known_.end() || known->second.state != State::live) {
      Model::release(call, Resource::stream, handle, kRefused);
      if (known == known_.end()) return count(expected_, "invalid-release", 1, 0);
      return expect_dead(known->second, "double-release", "release-after-context-destroyed");
    }
    Model::release(call, Resource::stream, handle, driver_is_well ? kSuccess : kUnrelatedFailure);
    if (driver_is_well) {
      known->second.state = State::released;
    } else {
      known->second.explained = true;
      count(expected_, "failed-release", 1, known->second.bytes);
    }
  }

  void use(const Call& call, uint64_t handle) {
    Model::use(call, Resource::stream, handle, kRefused);
    if (const auto known = known_.find(handle); known != known_.end() && known->second.state != State::live) {
      expect_dead(known->second, "use-after-release", "use-after-context-destroyed");
    }
  }

  void expect_dead(Known& dead, std::string_view if_released, std::string_view if_swept) {
    count(expected_, dead.state == State::swept ? if_swept : if_released, 1, dead.bytes);
    if (dead.state == State::swept && !std::exchange(dead.explained, true))
      count(expected_, "leak", -uint64_t{1}, -dead.bytes);
  }

  void reset(const Call& call) {
    Model::destroy_context(call, context_++);
    for (auto& [handle, known] : known_) {
      if (known.state != State::live) continue;
      known.state = State::swept;
      if (!known.explained) count(expected_, "leak", 1, known.bytes);
    }
  }

  Model& model_;
  std::mt19937_64 random_;
  uint64_t base_;
  uint64_t context_;
  Thread thread_;
  std::array<ledger::Id, 5> stacks_{};
  std::map<uint64_t, Known> known_;
  Tally expected_;
};

}  // namespace

TEST_CASE("Random calls from several threads give what the reference expects") {
  const unsigned seed = GENERATE(range(1U, 21U));
  CAPTURE(seed);
  const auto model = std::make_unique<Model>();
  SharedHeap heap;
  std::deque<Player> players;
  for (unsigned number = 0; number < kThreads; ++number) players.emplace_back(*model, number, seed);
  std::vector<std::thread> threads;
  threads.reserve(players.size());
  for (Player& player : players) threads.emplace_back([&] { player.play(heap); });
  for (std::thread& thread : threads) thread.join();

  Tally expected;
  for (const Player& player : players) player.add_expected(expected);
  count(expected, "held", heap.held(), heap.held() * SharedHeap::kBytes);
  const record::Process process = model->read();
  Tally found;
  for (const auto& incident : process.incidents) count(found, name_of(incident.kind), incident.count, incident.bytes);
  for (const auto& holding : process.holdings) count(found, "held", holding.count, holding.bytes);
  CHECK(found == expected);
  CHECK(expected.size() == 8);

  record::Usage live;
  record::Usage by_site;
  model->tracker.for_each_live([&](const ledger::Slot& slot, const model::SiteKey&) {
    live = {live.count + 1, live.bytes + slot.bytes};
  });
  for (const auto& site : process.sites)
    by_site = {by_site.count + site.live.last.count, by_site.bytes + site.live.last.bytes};
  CHECK(by_site == live);
}

}  // namespace gpuleak::test
