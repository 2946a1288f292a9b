// Up to 128 bytes of a range of host memory: all of a small one, or pieces from its start to its end.
#pragma once
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstring>

namespace gpuleak::checks {

class SourceSample {
 public:
  // Memory that `may_vanish` is the program's own, which it may unmap at any time. So the kernel reads it for us.
  SourceSample(uint64_t start, uint64_t bytes, bool may_vanish)
      : start_(start), bytes_(bytes), may_vanish_(may_vanish) {}

  bool overlaps(const SourceSample& other) const {
    return start_ < other.start_ + other.bytes_ && other.start_ < start_ + bytes_;
  }
  bool has_range_of(const SourceSample& other) const { return start_ == other.start_ && bytes_ == other.bytes_; }
  // False if it cannot be read.
  bool take() { return read(kept_); }
  bool has_changed() const {
    Bytes now{};
    return read(now) && std::memcmp(now.data(), kept_.data(), now.size()) != 0;
  }

 private:
  using Bytes = std::array<std::byte, 128>;

  bool read(Bytes& into) const {
    constexpr size_t kWord = sizeof(uint64_t);
    const auto* source = reinterpret_cast<const std::byte*>(start_);
    const size_t size = std::min<uint64_t>(bytes_, into.size());
    if (may_vanish_) return read_ends(into, size);
    if (size == bytes_) return std::memcpy(into.data(), source, size), true;
    const size_t last = size / kWord - 1;
    for (size_t word = 0; word <= last; ++word)
      std::memcpy(&into[word * kWord], source + (bytes_ - kWord) * word / last, kWord);
    return true;
  }

  // Each piece costs a walk of the page tables, so there are only two.
  bool read_ends(Bytes& into, size_t size) const {
    const size_t half = size / 2;
    const iovec local{into.data(), size};
    const std::array<iovec, 2> pieces{
        {{reinterpret_cast<void*>(start_), size - half}, {reinterpret_cast<void*>(start_ + bytes_ - half), half}}};
    return syscall(SYS_process_vm_readv, getpid(), &local, 1, pieces.data(), pieces.size(), 0) ==
           static_cast<long>(size);
  }

  uint64_t start_;
  uint64_t bytes_;
  bool may_vanish_;
  Bytes kept_{};
};

}  // namespace gpuleak::checks
