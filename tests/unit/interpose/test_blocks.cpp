// The index by address, and what a kernel's arguments are taken for.
#include <catch2/catch.hpp>
#include <random>

#include "interpose/model/kernel.h"

namespace gpuleak::test {
namespace {

using model::Block;

constexpr uint64_t kBase = uint64_t{1} << 40;

struct Index {
  Block* add(uint64_t address, uint64_t bytes, Block* earlier = nullptr, bool restored = false) {
    return blocks.add(earlier, {Resource::device_memory, address, bytes}, restored);
  }
  void release(Block* block) { blocks.release(*block, {Resource::device_memory, block->start()}, 7, false); }
  model::Found find(uint64_t address) { return blocks.find(cache, address); }

  model::Blocks blocks;
  model::BlockCache cache;
};

// The doubt of each word that lies in a block, by its argument's number.
using Doubts = std::vector<std::pair<int, Doubt>>;
Doubts launch(model::Kernel& kernel, Index& index, const std::vector<uint64_t>& words, bool thorough = true) {
  Doubts doubts;
  kernel.scan(
      {.packed = std::as_bytes(std::span(words))}, index.blocks, index.cache,
      thorough ? model::Kernel::Scope::all : model::Kernel::Scope::one_stream, [] { return int16_t{0}; },
      [&](const model::Operand& operand) {
        if (operand.found.block != nullptr) doubts.emplace_back(operand.work.argument, operand.work.doubt);
      });
  return doubts;
}

}  // namespace

TEST_CASE("the index agrees with a plain array, whatever its cache remembers") {
  constexpr uint64_t kUnit = 1 << 17;
  constexpr size_t kUnits = 64;
  Index index;
  std::array<Block*, kUnits> owners{};
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  for (int step = 0; step < 5'000; ++step) {
    const size_t first = random() % kUnits;
    const auto units = std::span(owners).subspan(first, std::min<size_t>(random() % 8 + 1, kUnits - first));
    if (Block* owner = units.front()) {
      index.release(owner);
      std::ranges::replace(owners, owner, nullptr);
      REQUIRE(index.find(kBase + first * kUnit).block == owner);
    } else if (std::ranges::count(units, nullptr) == std::ssize(units)) {
      const uint64_t start = kBase + first * kUnit;
      std::ranges::fill(units, index.add(start, units.size() * kUnit, index.find(start).block));
    }
    const uint64_t offset = random() % (kUnits * kUnit);
    const model::Found found = index.find(kBase + offset);
    REQUIRE((found.live ? found.block : nullptr) == owners.at(offset / kUnit));
  }
}

TEST_CASE("released blocks are forgotten in the end, and live ones never") {
  Index index;
  Block* kept = index.add(kBase - 256, 256);
  for (uint64_t i = 0; i < 50'000; ++i) index.release(index.add(kBase + i * 256, 256));
  CHECK(index.blocks.size() < 10'000);
  CHECK(index.find(kBase - 1).block == kept);
  CHECK(index.find(kBase + uint64_t{49'000} * 256).block != nullptr);
}

TEST_CASE("an allocation's life ends with it, unless its release fails") {
  Index index;
  Block* block = index.add(kBase, 256);
  const std::shared_ptr<model::Life> life = block->life();
  index.release(block);
  const bool restored = GENERATE(false, true);
  REQUIRE(index.add(kBase, 256, block, restored) == block);
  CHECK(life->ended == !restored);
  CHECK((life->block == block) == restored);
}

TEST_CASE("a struct's word is believed after a launch for each word that is no pointer, and one more") {
  Index index;
  index.add(kBase, 256);
  model::Kernel kernel(1, {{0, 24}});
  const std::vector<uint64_t> words{1000, 0, kBase};
  for (int lesson = 0; lesson < 3; ++lesson) CHECK(launch(kernel, index, words) == Doubts{{1, Doubt::unlearned}});
  CHECK(launch(kernel, index, words) == Doubts{{1, Doubt::in_struct}});

  SECTION("but never again once it has held something else") {
    launch(kernel, index, {1000, 0, 12345});
    CHECK(launch(kernel, index, words).empty());
  }
  SECTION("also one that was null for long") {
    for (int step = 0; step < 100; ++step) launch(kernel, index, words);
    for (int step = 0; step < 40; ++step) launch(kernel, index, {1000, kBase + 8, kBase});
    CHECK(launch(kernel, index, {1000, kBase + 8, kBase}) == Doubts{{1, Doubt::in_struct}, {1, Doubt::in_struct}});
  }
}

TEST_CASE("a struct is not believed in a launch whose count has fallen") {
  Index index;
  index.add(kBase, 256);
  model::Kernel kernel(1, {{0, 16}, {16, 4}});
  for (int step = 0; step < 3; ++step) launch(kernel, index, {kBase, kBase + 8, 2});
  CHECK(launch(kernel, index, {kBase, kBase + 8, 1}) == Doubts{{1, Doubt::unlearned}, {1, Doubt::unlearned}});
  CHECK(launch(kernel, index, {kBase, kBase + 8, 2}) == Doubts{{1, Doubt::in_struct}, {1, Doubt::in_struct}});
}

TEST_CASE(
    "while nothing is freed, a struct is read in every launch only if it names memory whose release may not wait") {
  const Resource kind = GENERATE(Resource::device_memory, Resource::pool_memory, Resource::pinned_memory);
  Index index;
  Block* block = index.blocks.add(nullptr, {kind, kBase, 256}, false);
  model::Kernel kernel(1, {{0, 16}});
  size_t reads = 0;
  for (int step = 0; step < 1000; ++step) reads += launch(kernel, index, {kBase, 0}, false).size();
  CHECK((kind == Resource::device_memory ? reads < 100 : reads == 1000));
  index.release(block);
  CHECK(launch(kernel, index, {kBase, 0}, false) == Doubts{{1, Doubt::in_struct}});
}

TEST_CASE("a whole parameter is believed at once, unless it may end a range or has been a number") {
  Index index;
  index.add(kBase, 256);
  index.add(kBase + 256, 256);
  model::Kernel kernel(1, {{0, 8}, {8, 8}});
  CHECK(launch(kernel, index, {kBase + 256, kBase}) == Doubts{{1, Doubt::none}, {2, Doubt::none}});
  CHECK(launch(kernel, index, {kBase, kBase + 256}) == Doubts{{1, Doubt::none}, {2, Doubt::range_end}});
  launch(kernel, index, {kBase, 1000});
  CHECK(launch(kernel, index, {kBase, kBase + 300}) == Doubts{{1, Doubt::none}, {2, Doubt::none}});
  launch(kernel, index, {kBase, 1000});
  index.release(index.find(kBase + 300).block);
  CHECK(launch(kernel, index, {kBase, kBase + 300}) == Doubts{{1, Doubt::none}});
  CHECK(launch(kernel, index, {kBase}).empty());  // a buffer that is too short is not read
}

}  // namespace gpuleak::test
