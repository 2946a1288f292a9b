// What happens to a file once it has been read. Whatever a reader accepts must get through without an exception.
#pragma once
#include <optional>
#include <string_view>

#include "report/format/format_error.h"
#include "report/format/process_record.h"
#include "report/model/report.h"

namespace gpuleak::fuzz {

// Writes it in one of the formats, or compares it with itself. All of that for each input would be several times
// slower.
void exercise(const report::Report& report, size_t choice);

// Merges it and goes on as above.
void exercise(const record::Process& process, size_t choice);

// `read` may refuse its input, and nothing after it may.
template <class Read>
void exercise_result_of(std::string_view input, Read read) {
  std::optional<decltype(read())> result;
  try {
    result = read();
  } catch (const FormatError&) {
    return;
  }
  exercise(*result, std::hash<std::string_view>{}(input));
}

}  // namespace gpuleak::fuzz
