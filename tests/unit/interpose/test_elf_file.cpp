#include <catch2/catch.hpp>
#include <fstream>

#include "interpose/loader/elf_file.h"

namespace gpuleak::test {

TEST_CASE("A symbol table is read from a whole file only") {
  std::ifstream file("/proc/self/exe", std::ios::binary | std::ios::ate);
  std::string content(static_cast<size_t>(file.tellg()), '\0');
  file.seekg(0).read(content.data(), static_cast<std::streamsize>(content.size()));
  const auto has_main = [&](size_t size) {
    bool found = false;
    loader::ElfFile(std::as_bytes(std::span(content).first(size))).for_each_symbol([&](const loader::Symbol& symbol) {
      found |= symbol.name == std::string_view("main") && symbol.address != 0;
    });
    return found;
  };
  CHECK(has_main(content.size()));
  for (const size_t size : {size_t{0}, size_t{10}, size_t{64}, content.size() / 2, content.size() - 1})
    CHECK_FALSE(has_main(size));
}

}  // namespace gpuleak::test
