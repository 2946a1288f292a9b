// Where a ledger's bytes live.
#pragma once
#include <cstddef>
#include <span>

namespace gpuleak::ledger {

class Storage {
 public:
  struct Extent {
    std::span<std::byte> bytes;  // zeroed, and valid for as long as the storage
    const char* fault;           // null while every extent so far is in the file; otherwise why not
  };

  virtual ~Storage() = default;
  // Throws std::bad_alloc when not even memory is to be had.
  virtual Extent extend(size_t size) = 0;
};

}  // namespace gpuleak::ledger
