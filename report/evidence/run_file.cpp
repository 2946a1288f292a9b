#include "report/evidence/run_file.h"

#include <nlohmann/json.hpp>

#include "report/format/process_json.h"

namespace gpuleak::report {
namespace {

using Json = nlohmann::json;

std::optional<int32_t> small_number(const Json& document, const char* key) {
  constexpr uint64_t kLargest = 255;
  const Json& value = document.at(key);
  if (value.is_null()) return std::nullopt;
  if (!value.is_number_unsigned() || value.get<uint64_t>() > kLargest)
    throw FormatError(std::string("the field \"") + key + "\" has a value that is not allowed");
  return value.get<int32_t>();
}

}  // namespace

std::string run_file_text(const RunFile& run) {
  const auto or_null = [](std::optional<int32_t> value) { return value ? Json(*value) : Json(); };
  const Json document = {{"format", kRunFormat},
                         {"schema_version", 1},
                         {"child", Json::parse(record::marker_text(run.child))},
                         {"exit_status", or_null(run.ending.exit_status)},
                         {"signal", or_null(run.ending.signal)},
                         {"end_time", run.end_time}};
  return document.dump() + "\n";
}

RunFile parse_run_file(std::string_view text) try {
  const auto keep_shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > 32) throw FormatError("the JSON is nested more than 32 deep");
    return true;
  };
  const Json document = Json::parse(text, keep_shallow);
  if (document.at("format") != kRunFormat) throw FormatError("it was not written by `gpuleak run`");
  if (document.at("schema_version") != 1)
    throw FormatError("its schema version is not 1; use the gpuleak that wrote it");
  return {record::parse_marker(document.at("child").dump()),
          {small_number(document, "exit_status"), small_number(document, "signal")},
          document.at("end_time").get<uint64_t>()};
} catch (const Json::exception&) {
  throw FormatError("the JSON is truncated or malformed");
}

}  // namespace gpuleak::report
