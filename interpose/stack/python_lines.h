// Decodes the three formats of CPython's line tables.
#pragma once
#include <cstdint>
#include <span>

namespace gpuleak::python {

// The line of the two-byte code unit `instruction` in Python 3.`minor`; `first_line` if the table gives it none.
// A program can put any bytes in a table, so nothing in it is trusted.
uint32_t line_of(int minor, std::span<const uint8_t> table, uint32_t first_line, uint32_t instruction);

}  // namespace gpuleak::python
