// The codec that every stored JSON format shares.
#include <catch2/catch.hpp>

#include "report/evidence/run_file.h"
#include "report/evidence/saved_report.h"
#include "report/format/process_json.h"
#include "report/format/process_reader.h"
#include "tests/unit/report/builders.h"

namespace gpuleak::report {
namespace {

using Catch::Contains;

std::string leaking_record() {
  testing::Job job;
  job.start().unwinder = "libunwind";
  job.hold(job.call_at("cuMemAlloc_v2", 5)).name = "halo";
  return record::to_json_text(job.process());
}

// The reader then meets a field that it does not know, and misses one that it does.
std::string with_field_renamed(std::string text, const std::string& key) {
  const size_t at = text.find('"' + key + "\":");
  REQUIRE(at != std::string::npos);
  return text.insert(at + 1, "later_");
}

TEST_CASE("a record opens without a field that no finding rests on") {
  const std::string key =
      GENERATE("name", "unwinder", "driver_version", "late_calls_unseen", "peaks", "kept", "under_way");
  const record::Process process = record::parse_process(with_field_renamed(leaking_record(), key));
  CHECK(process.holdings.at(0).bytes == testing::kMiB);
  CHECK(process.holdings.at(0).name == (key == "name" ? "" : "halo"));
}

TEST_CASE("a record is refused without a field that a finding rests on") {
  const std::string key =
      GENERATE("holdings", "incidents", "complete", "state", "ranks", "count", "resource", "ipc", "python");
  CHECK_THROWS_WITH(record::parse_process(with_field_renamed(leaking_record(), key)),
                    Contains('"' + key + "\" is missing"));
}

TEST_CASE("the record of a process that did not exit must say which calls were under way") {
  testing::Job job;
  job.start();
  job.kill();
  CHECK_THROWS_WITH(record::parse_process(with_field_renamed(record::to_json_text(job.process()), "under_way")),
                    Contains("under_way"));
}

TEST_CASE("a list that a finding rests on may not be null") {
  std::string text = leaking_record();
  const std::string empty = R"("incidents":[])";
  text.replace(text.find(empty), empty.size(), R"("incidents":null)");
  CHECK_THROWS_WITH(record::parse_process(text), Contains("incidents"));
}

TEST_CASE("a file's format is its top-level field, wherever that stands") {
  CHECK(json::Document(R"({"child": {"format": "a"}, "text": "\"format\": \"b\"", "format": "c"})").format() == "c");
  CHECK_FALSE(json::Document(R"({"child": {"format": "a"}})").format());
  CHECK(json::Document("\xEF\xBB\xBF\r\n{\"format\": \"a\"}\r\n").format() == "a");
  CHECK_THROWS_AS(json::Document("[{}]"), json::NotJson);
  CHECK_THROWS_WITH(json::Document("{} {}"), Contains("malformed"));
}

TEST_CASE("every format has the same limit on depth") {
  const auto nested = [](size_t depth) {
    return R"({"a":)" + std::string(depth - 1, '[') + std::string(depth - 1, ']') + "}";
  };
  CHECK_NOTHROW(json::Document(nested(32)));
  CHECK_THROWS_WITH(json::Document(nested(33)), Contains("more than 32 deep"));
}

TEST_CASE("a number must fit its field") {
  const auto with_rank = [](const std::string& rank) {
    return parse_report(R"({"schema_version": 1, "findings": [], "runs": [{"rank": )" + rank + "}]}").runs.at(0).rank;
  };
  CHECK(with_rank("-2147483648") == INT32_MIN);
  CHECK(with_rank("2147483647") == INT32_MAX);
  CHECK_FALSE(with_rank("null"));
  CHECK_THROWS_WITH(with_rank(GENERATE("2147483648", "-2147483649", "1.0", "\"1\"", "true")), Contains("rank"));
}

TEST_CASE("a run file reads back, with any bytes in its command") {
  RunFile run;
  run.child.command = {"a\"\\\n\xff"};
  run.ending.signal = 9;
  run.end_time = UINT64_MAX;
  const RunFile read = read_run_file(json::Document(run_file_text(run)));
  CHECK(read.child.command == std::vector<std::string>{"a\"\\\n\ufffd"});
  CHECK(read.ending.signal == 9);
  CHECK(read.end_time == UINT64_MAX);
  run.ending.signal = 256;
  CHECK_THROWS_WITH(read_run_file(json::Document(run_file_text(run))), Contains("signal"));
}

}  // namespace
}  // namespace gpuleak::report
