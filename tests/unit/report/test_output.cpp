// The text and JSON reports.
#include <catch2/catch.hpp>
#include <sstream>

#include "report/evidence/saved_report.h"
#include "report/merge/combine.h"
#include "report/output/json.h"
#include "report/output/text/history_text.h"
#include "report/output/text/text.h"
#include "report/policy/verdict.h"
#include "report/symbolise/names.h"
#include "report/text/utf8.h"
#include "report/text/words.h"
#include "tests/unit/report/builders.h"

namespace gpuleak::report {
namespace {

using namespace testing;
using Catch::Contains;

std::string text_of(const Report& report, RenderOptions options = {}) {
  options.source_root = "/proj";
  std::ostringstream out;
  render_text(report, options, out);
  return out.str();
}

Report late_free() {
  Job job;
  job.source[41] = "  cuMemFreeHost(host_);";
  for (int32_t rank = 0; rank < 4; ++rank) {
    job.start(rank, 4);
    const auto release = job.stack("cuMemFreeHost", {user("Buffer::~Buffer()", 41), in("libc.so.6", "exit")});
    record::Incident& late =
        job.violate(Kind::call_after_shutdown, release,
                    job.stack("cuMemHostAlloc", {user("Buffer::resize(int)", 18), user("main", 77)}));
    late.resource = Resource::pinned_memory;
    late.result = 4;
    job.hold(job.stack("cuStreamCreate", {in("libmpi.so.40", "MPI_Init"), user("main", 70)}), Resource::stream, {2, 0});
  }
  return job.report();
}

TEST_CASE("the C++ function by which a library was entered is named only to C++") {
  Trace trace{"cudaMalloc", {}, 0, "PyTorch", "at::mul"};
  trace.frames = std::vector<Frame>(1);
  CHECK(describe_call(trace) == "cudaMalloc inside PyTorch");
  trace.frames[0].module = "/build/app";
  CHECK(describe_call(trace) == "cudaMalloc inside PyTorch, through at::mul");
}

TEST_CASE("a finding reads like a compiler's error") {
  CHECK(
      text_of(late_free()) ==
      R"(error[call-after-shutdown]: 4.0 MiB of pinned memory in 4 allocations freed after the CUDA driver shut down (ranks 0-3)
  --> src/app.cpp:41 in Buffer::~Buffer()
   41 |   cuMemFreeHost(host_);
      = called from a static destructor on the main thread; it returned CUDA_ERROR_DEINITIALIZED
  allocated by cuMemHostAlloc at src/app.cpp:18 in Buffer::resize(int)
                                 src/app.cpp:77 in main
  attempted by cuMemFreeHost at src/app.cpp:41 in Buffer::~Buffer()
  help: free it before main returns, or leave it to the end of the process

note: Open MPI holds 8 streams for itself; not your code (--notes lists them)
1 error in 4 ranks.
)");
  RenderOptions options;
  options.notes = true;
  CHECK_THAT(text_of(late_free(), options), Contains("created by cuStreamCreate inside Open MPI, through MPI_Init"));
}

TEST_CASE("an odd rank stands out") {
  Job job;
  for (int32_t rank = 0; rank < 8; ++rank) {
    job.start(rank, 8);
    job.hold(job.call_at("cuMemAlloc_v2", 5), Resource::device_memory, {1, rank == 5 ? 64 * kMiB : kMiB});
  }
  CHECK_THAT(text_of(job.report()), Contains("1.0 MiB in each rank, except 64 MiB in rank 5"));
}

TEST_CASE("the verdict says when a process did not exit") {
  Job job;
  job.start();
  CHECK(verdict(job.report()) == "No errors in 1 process.");
  job.process().state = ProcessState::running;
  CHECK_THAT(verdict(job.report()), Contains("still running"));
  job.kill();
  job.process().signal = 11;
  job.process().under_way = {{7, "cuStreamDestroy_v2", job.call_at("cuStreamDestroy_v2", 9)}};
  CHECK_THAT(verdict(job.report()), Contains("killed"));
  CHECK_THAT(text_of(job.report()), Contains("killed by SIGSEGV, during cuStreamDestroy at src/app.cpp:9"));
}

TEST_CASE("users' text steers neither a terminal nor a CI log") {
  Job job;
  job.start();
  job.hold(job.stack("cuMemAlloc_v2", {user("a\x1b[2J\n\xff##[error]", 3), {"b", "::error::x", 4}}));
  const std::string text = text_of(job.report());
  CHECK_THAT(text, Contains(R"(a\x1b[2J\x0a\xff##\x5berror])") && Contains(R"(\x3a:error::x)"));
  CHECK(text.find('\x1b') == std::string::npos);
  CHECK(terminal_safe("é日本 \xC2\x9B \xED\xA0\x80 \xE6") == R"(é日本 \u009b \xed\xa0\x80 \xe6)");
}

TEST_CASE("text is decoded strictly, and cut between characters") {
  CHECK(terminal_safe("\xF0\x9F\x98\x80 \xEF\xBB\xBF") == "\xF0\x9F\x98\x80 \xEF\xBB\xBF");
  CHECK(terminal_safe("\xC0\xAF \xF4\x90\x80\x80 \xE2\x80\xAE") == R"(\xc0\xaf \xf4\x90\x80\x80 \u202e)");
  CHECK(terminal_safe(std::string_view("a\0b", 3)) == R"(a\x00b)");
  CHECK(shorten("日本語", 9) == "日本語");
  CHECK(shorten("日本語", 8) == "日...");
  CHECK(shorten("abcdefghi", 8) == "abcde...");
}

TEST_CASE("sizes, counts and commands are written for people") {
  CHECK(format_bytes(1023) == "1023 B");
  CHECK(format_bytes(6000) == "5.9 KiB");
  CHECK(format_bytes(kMiB - 1) == "1.0 MiB");
  CHECK(format_bytes(UINT64_MAX) == "16 EiB");
  CHECK(format_count(1'234'567, "process") == "1,234,567 processes");
  CHECK(format_command({"./a", "it's", ""}) == R"(./a 'it'\''s' '')");
  CHECK(relative_path("/project/a", "/proj") == "/project/a");
}

TEST_CASE("names are demangled and shortened") {
  CHECK(readable_name("_ZN12_GLOBAL__N_14grabEi.cold") == "grab(int)");
  CHECK(readable_name("_Z4makeIfEPT_m") == "make<float>(unsigned long)");
  using Types = std::vector<std::string>;
  CHECK(parameter_types("_Z5applyIZ4mainEUliiE_EvPKfT_St4pairIiiEy") ==
        Types{"float const*", "main::{lambda(int, int)#1}", "std::pair<int, int>", "unsigned long long"});
  CHECK(parameter_types("_Z4nonev").empty());
  CHECK(parameter_types("plain_kernel").empty());
  CHECK(bare_name("ns::Pool<a::b>::grow(std::string) const") == "grow");
  CHECK(without_abi_suffix("cuStreamBeginCapture_v2_ptsz") == "cuStreamBeginCapture");
}

TEST_CASE("a JSON report reads back whole") {
  const std::string json = to_json_text(late_free());
  CHECK(to_json_text(parse_report(json)) == json);
  CHECK(text_of(parse_report(json)) == text_of(late_free()));
}

TEST_CASE("saved reports combine by id") {
  Report total = late_free();
  combine(total, late_free());
  sort_processes(total);
  CHECK(only_fault(total).usage.count == 8);
  CHECK(total.processes.at(only_fault(total).shares.back().process).rank == 3);
}

TEST_CASE("a damaged JSON report is refused with its cause") {
  const std::string start = R"({"schema_version": 1, "findings": [{"id": "a", "kind": "leak", "severity": "error")";
  CHECK(parse_report(start + "}]}").findings.size() == 1);
  CHECK_FALSE(parse_report(start + R"(}], "complete": false})").complete());
  CHECK_THROWS_WITH(parse_report(start), Contains("truncated"));
  CHECK_THROWS_WITH(parse_report(start + R"(, "bytes": -1}]})"), Contains("bytes"));
  CHECK_THROWS_WITH(parse_report(start + R"(, "shares": [{"process": 0}]}]})"), Contains("process"));
  CHECK_THROWS_WITH(parse_report(start + R"(, "stacks": {"acquired": []}, "calls": {"acquired": {"site": 0}}}]})"),
                    Contains("site"));
  CHECK_THROWS_WITH(parse_report(R"({"schema_version": 2})"), Contains("version 2"));
  CHECK_THROWS_WITH(parse_report(R"({"schema_version": 1})"), Contains("findings"));
  CHECK_THROWS_WITH(parse_report("{\"a\":" + std::string(100, '[')), Contains("deep"));
}

}  // namespace
}  // namespace gpuleak::report
