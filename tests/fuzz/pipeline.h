// What happens to a file once it has been read. Whatever a reader accepts must get through without an exception.
#pragma once
#include <optional>

#include "report/analyse/report.h"
#include "report/format/format_error.h"
#include "report/format/process_record.h"

namespace gpuleak::fuzz {

// Writes it in every format, and reads its JSON back.
void exercise(const report::Report& report);

// Reads its JSON back, merges it and goes on as above.
void exercise(const record::Process& process);

// `read` may refuse its input, and nothing after it may.
template <class Read>
void exercise_result_of(Read read) {
  std::optional<decltype(read())> result;
  try {
    result = read();
  } catch (const FormatError&) {
    return;
  }
  exercise(*result);
}

}  // namespace gpuleak::fuzz
