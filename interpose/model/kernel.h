// What one thread has learned of a kernel's arguments: which of their words are pointers.
//
// A parameter of eight bytes is believed until it holds a small number. A word inside a struct may be padding or an
// unused slot, so it is believed only after it has been null or live in enough launches, and is given up once it is
// anything else.
#pragma once
#include <cstring>
#include <span>

#include "interpose/model/blocks.h"

namespace gpuleak::model {

struct Parameter {
  uint32_t offset;
  uint32_t bytes;
};

// A launch has a pointer to each argument, or else all of them in one buffer.
struct KernelArguments {
  const void* const* each = nullptr;
  std::span<const std::byte> packed{};
};

// An address that some work names.
struct Operand {
  uint64_t address = 0;
  Found found{};
  ledger::Work work{};
  uint64_t host_bytes = 0;  // of a copy, where it may be host memory that CUDA does not know
  bool is_source = false;   // of a copy, which only reads it
};

class Kernel {
 public:
  Kernel(Id name, std::vector<Parameter> parameters);

  Kernel untaught() const { return {name_, parameters_}; }
  ledger::Work work() const { return {.name = name_, .kind = WorkKind::kernel}; }

  // Calls visit(operand) for each word that may be a pointer, and learns from it. `numbering()` is the context's.
  [[gnu::always_inline]] void scan(const KernelArguments& arguments, Blocks& blocks, BlockCache& cache,
                                   const auto& numbering, const auto& visit) {
    if (words_.empty() || (arguments.each == nullptr && arguments.packed.size() < bytes_)) return;
    if (!has_met_arguments_) [[unlikely]]
      meet(arguments, blocks, cache);
    const bool all_slots_used = counts_.empty() || counts_have_held(arguments);
    Ends ends;
    bool any_given_up = false;
    for (Word& word : words_) {
      Operand operand{.address = load<uint64_t>(arguments, word.place), .work = work()};
      if (operand.address == 0) continue;
      operand.found = blocks.find(cache, operand.address);
      operand.work.argument = number_of(word.place);
      if (word.role == Role::in_struct) {
        operand.work.doubt = word.lessons == 0 && all_slots_used ? Doubt::in_struct : Doubt::unlearned;
        if (operand.found.live) {
          word.lessons -= word.lessons != 0 ? 1 : 0;
        } else if (operand.found.block == nullptr || operand.work.doubt == Doubt::unlearned) {
          word.role = Role::none;
          any_given_up = true;
        }
      } else if (operand.found.block == nullptr && operand.address <= UINT32_MAX &&
                 !find_numbered(operand, blocks, cache, numbering())) {
        word.role = Role::none;  // a size or the like, which might reach a pool's low addresses by chance
        any_given_up = true;
      }
      if (operand.found.block != nullptr) ends.compare(operand);
      visit(operand);
    }
    if (any_given_up) [[unlikely]]
      std::erase_if(words_, [](const Word& word) { return word.role == Role::none; });
  }

 private:
  enum class Role : uint8_t { none, whole, in_struct };
  struct Place {
    uint16_t parameter;
    uint16_t offset;
  };
  struct Word {
    Place place;
    Role role;
    uint8_t lessons;  // launches in which it must yet be live
  };
  // A small number among the arguments, which may say how many slots of a struct are in use.
  struct Count {
    Place place;
    uint32_t highest;
  };

  // Where the blocks of the last few pointers end. The next block may begin there.
  class Ends {
   public:
    void compare(Operand& operand) {
      const Block& block = *operand.found.block;
      if (operand.address == block.start()) {
        for (size_t i = 0; i < std::min(count_, kMost); ++i) {
          if (ends_[i] != operand.address || operand.work.doubt > Doubt::in_struct) continue;
          operand.work.doubt = operand.work.doubt == Doubt::none ? Doubt::range_end : Doubt::unlearned;
          operand.work.begin = arguments_[i];
        }
      }
      ends_[count_ % kMost] = block.end();
      arguments_[count_++ % kMost] = operand.work.argument;
    }

   private:
    static constexpr size_t kMost = 8;
    size_t count_ = 0;
    std::array<uint64_t, kMost> ends_;
    std::array<uint8_t, kMost> arguments_;
  };

  static uint8_t number_of(Place place) { return static_cast<uint8_t>(std::min(place.parameter + 1, UINT8_MAX)); }

  template <class Value>
  Value load(const KernelArguments& arguments, Place place, size_t bytes = sizeof(Value)) const {
    const std::byte* parameter = arguments.each != nullptr
                                     ? static_cast<const std::byte*>(arguments.each[place.parameter])
                                     : &arguments.packed[parameters_[place.parameter].offset];
    Value value = 0;
    std::memcpy(&value, parameter + place.offset, bytes);
    return value;
  }
  uint32_t load_count(const KernelArguments& arguments, Place place) const;

  [[gnu::noinline]] void meet(const KernelArguments& arguments, Blocks& blocks, BlockCache& cache);
  bool counts_have_held(const KernelArguments& arguments);
  [[gnu::noinline]] static bool find_numbered(Operand& operand, Blocks& blocks, BlockCache& cache, int16_t numbering);

  std::vector<Word> words_;
  std::vector<Count> counts_;
  Id name_;
  uint32_t bytes_ = 0;
  bool has_met_arguments_ = false;
  std::vector<Parameter> parameters_;
};

}  // namespace gpuleak::model
