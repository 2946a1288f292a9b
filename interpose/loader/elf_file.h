// The symbol table of an ELF file, which the loader does not map. Any bytes are safe to pass.
#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

namespace gpuleak::loader {

class ElfFile {
 public:
  using Bytes = std::span<const std::byte>;

  explicit ElfFile(Bytes content) : content_(content) {}

  // Empty if the range is not all inside the file.
  Bytes slice(uint64_t offset, uint64_t size) const;
  Bytes program_headers() const;

  // Calls visit(name, address) for each defined function. False if there is no table, as in a stripped file.
  bool for_each_function(const std::function<void(std::string_view, uint64_t)>& visit) const;

 private:
  Bytes content_;
};

}  // namespace gpuleak::loader
