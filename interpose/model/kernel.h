// What one thread has learned of a kernel's arguments: which of their words are pointers.
//
// A parameter of eight bytes is believed unless it lately held a small number. A word inside a struct may be padding or
// an unused slot, so it is believed only after it has been null or live in enough launches, and is given up once it is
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
  uint64_t extent = 0;      // of a copy or memset that leaves no gaps
  bool is_source = false;   // of a copy, which only reads it
};

class Kernel {
 public:
  // A framework hands a tensor's memory out again in the order of one stream, so it takes a second to go wrong.
  enum class Scope : uint8_t { one_stream, several_streams, all };

  Kernel(Id name, std::vector<Parameter> parameters);

  Kernel untaught() const { return {name_, parameters_}; }
  ledger::Work work() const { return make_work(WorkKind::kernel, name_); }

  // Calls visit(operand) for each word that may be a pointer, and learns from it. `numbering()` is the context's.
  // It may leave out the words of structs while they cannot matter.
  [[gnu::always_inline]] void scan(const KernelArguments& arguments, Blocks& blocks, BlockCache& cache, Scope scope,
                                   const auto& numbering, const auto& visit) {
    if (!has_words_ || (arguments.each == nullptr && arguments.packed.size() < bytes_)) return;
    const bool reviews = launches_until_review_-- == 0;
    if (reviews) [[unlikely]]
      review(arguments, blocks, cache);
    const bool reads_structs = is_alert(blocks.changes()) || reviews || scope == Scope::all ||
                               (names_tensors_ && scope == Scope::several_streams);
    if (!reads_structs && whole_words_ == 0) return;
    const bool all_slots_used = !reads_structs || counts_.empty() || counts_have_held(arguments);
    Ends ends;
    bool any_given_up = false;
    for (Word& word : words_) {
      if (word.role == Role::in_struct && !reads_structs) continue;
      const auto address = load<uint64_t>(arguments, word.place);
      if (address == 0) continue;
      Found found = blocks.find(cache, address);
      Doubt doubt = Doubt::none;
      if (word.role == Role::in_struct) {
        doubt = word.lessons == 0 && all_slots_used ? Doubt::in_struct : Doubt::unlearned;
        if (found.between_pieces) {
          word.role = Role::none;
          doubt = Doubt::unlearned;
        } else if (found.live) {
          word.lessons -= word.lessons != 0 ? 1 : 0;
          const Piece* piece = as_piece(found.block);
          const bool is_tensor = piece != nullptr && piece->by_framework();
          names_tensors_ |= is_tensor;
          always_alert_ |= !is_tensor && found.block->resource() != Resource::device_memory;
        } else if (found.block == nullptr || doubt == Doubt::unlearned) {
          word.role = Role::none;
        }
      } else if (found.block == nullptr && address <= UINT32_MAX) [[unlikely]] {
        const std::optional<Found> object = find_numbered(address, blocks, cache, numbering());
        // A size or the like, which might reach a pool's low addresses by chance.
        if (!object) {
          resting_.push_back(word);
          word.role = Role::none;
          --whole_words_;
        }
        found = object.value_or(Found());
        doubt = Doubt::number;
      }
      any_given_up |= word.role == Role::none;
      const uint8_t argument = number_of(word.place);
      const uint8_t begin = found.block != nullptr ? ends.add(*found.block, address, argument) : 0;
      if (begin != 0) doubt = doubt == Doubt::none ? Doubt::range_end : Doubt::unlearned;
      visit(Operand{address, found, make_work(WorkKind::kernel, name_, doubt, argument, begin)});
    }
    if (any_given_up) [[unlikely]]
      std::erase_if(words_, [](const Word& word) { return word.role == Role::none; });
  }

 private:
  enum class Role : uint8_t { none, whole, in_struct };
  struct Place {
    uint16_t parameter;
    uint16_t offset;
    bool operator<(Place other) const {
      return std::pair(parameter, offset) < std::pair(other.parameter, other.offset);
    }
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
    // Returns the earlier argument whose block ends at this address, or 0.
    uint8_t add(const Block& block, uint64_t address, uint8_t argument) {
      uint8_t begin = 0;
      for (size_t i = 0; i < std::min(count_, kMost); ++i) {
        if (ends_[i] == address) begin = arguments_[i];
      }
      ends_[count_ % kMost] = block.end();
      arguments_[count_++ % kMost] = argument;
      return begin;
    }

   private:
    static constexpr size_t kMost = 8;
    size_t count_ = 0;
    std::array<uint64_t, kMost> ends_;
    std::array<uint8_t, kMost> arguments_;
  };

  // Memory from cudaMalloc is nearly always freed by a call that waits, so a pointer to it can only turn stale, and
  // only when something is freed. A framework's steady steps free nothing.
  bool is_alert(uint32_t changes) {
    constexpr uint8_t kAlertLaunches = 64;
    if (std::exchange(changes_, changes) != changes) alert_launches_ = kAlertLaunches;
    if (always_alert_ || alert_launches_ == 0) return always_alert_;
    --alert_launches_;
    return true;
  }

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

  [[gnu::noinline]] void review(const KernelArguments& arguments, Blocks& blocks, BlockCache& cache);
  void meet(const KernelArguments& arguments, Blocks& blocks, BlockCache& cache);
  bool counts_have_held(const KernelArguments& arguments);
  // Nothing unless a texture or surface has this number.
  [[gnu::noinline]] static std::optional<Found> find_numbered(uint64_t number, Blocks& blocks, BlockCache& cache,
                                                              int16_t numbering);

  Id name_;
  uint32_t bytes_ = 0;
  uint32_t changes_ = 0;
  uint16_t whole_words_ = 0;
  uint8_t alert_launches_ = 0;
  bool always_alert_ = false;
  bool names_tensors_ = false;
  bool has_words_ = false;
  uint8_t launches_until_review_ = 0;
  uint8_t reviews_ = 0;
  std::vector<Word> words_;
  std::vector<Count> counts_;
  std::vector<Parameter> parameters_;
  std::vector<Word> resting_;  // null so far, as most of a struct's are, or lately a number; only reviews see them
};

}  // namespace gpuleak::model
