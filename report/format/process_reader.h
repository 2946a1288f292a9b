// Reads what process_json.h writes. These throw FormatError. Every index in the result is in range.
#pragma once
#include "report/format/json_reader.h"
#include "report/format/process_record.h"

namespace gpuleak::record {

Process read_process(const json::Document& document);
Identity read_marker(const json::Document& document);

inline Process parse_process(std::string_view text) { return read_process(json::Document(text)); }
inline Identity parse_marker(std::string_view text) { return read_marker(json::Document(text)); }

}  // namespace gpuleak::record
