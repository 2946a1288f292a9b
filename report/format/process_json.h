// The JSON forms of what a process leaves in the report folder.
#pragma once
#include <string>
#include <string_view>

#include "report/format/process_record.h"

namespace gpuleak::record {

constexpr int kSchemaVersion = 1;
constexpr std::string_view kProcessFormat = "gpuleak-process";  // the "format" field of NAME.json
constexpr std::string_view kMarkerFormat = "gpuleak-marker";    // the "format" field of NAME.marker

// Bytes that are not UTF-8 become U+FFFD.
std::string to_json_text(const Process& process);
std::string marker_text(const Identity& identity);

}  // namespace gpuleak::record
