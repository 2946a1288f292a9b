#include <fmt/core.h>

#include <map>
#include <ostream>

#include "report/model/wording.h"
#include "report/output/common/checkout.h"
#include "report/output/common/messages.h"
#include "report/output/text/finding_text.h"
#include "report/policy/outcome.h"
#include "report/policy/verdict.h"
#include "report/text/utf8.h"

namespace gpuleak::report {
namespace {

// GitLab refuses a file of 30 MB.
constexpr size_t kBytesForDetails = 10'000'000;
constexpr size_t kLongestDetail = 16'000;
constexpr size_t kLongestAttribute = 300;

// Of text that is terminal_safe apart from its line ends. XML also forbids U+FFFE and U+FFFF.
std::string xml(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    const Character next = first_character(text);
    switch (next.code) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      case 0xfffe:
      case 0xffff: escaped += "\ufffd"; break;
      default: escaped += text.substr(0, next.length);
    }
    text.remove_prefix(next.length);
  }
  return escaped;
}

std::string attribute(std::string_view text) { return xml(shorten(terminal_safe(text), kLongestAttribute)); }

enum class Result : uint8_t { passed, failure, error, skipped };

struct TestCase {
  std::string_view group;
  std::string name;
  Result result = Result::passed;
  std::string message;
  std::string detail{};  // terminal_safe
  std::string file{};
};

class Suite {
 public:
  void add(const TestCase& test) {
    // GitLab drops all but the first test of a name.
    std::string name = attribute(test.name);
    if (const size_t uses = ++names_[name]; uses > 1) name += fmt::format(" #{}", uses);
    cases_ += fmt::format(R"(    <testcase classname="gpuleak.{}" name="{}" time="0")", test.group, name);
    if (!test.file.empty()) cases_ += fmt::format(R"( file="{}")", xml(terminal_safe(test.file)));
    const bool has_room = !test.detail.empty() && cases_.size() < kBytesForDetails;
    const std::string detail = has_room ? xml(shorten(test.detail, kLongestDetail)) : attribute(test.message);
    cases_ += fmt::format(">\n      {}\n    </testcase>\n", body(test, detail));
    ++tests_;
    ++results_[test.result];
  }

  void write(double seconds, std::ostream& out) {
    const std::string counts = fmt::format(R"(name="gpuleak" tests="{}" failures="{}" errors="{}" time="{:.3f}")",
                                           tests_, results_[Result::failure], results_[Result::error], seconds);
    out << fmt::format(
               "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0} skipped=\"{1}\">\n",
               counts, results_[Result::skipped])
        << cases_ << "  </testsuite>\n</testsuites>\n";
  }

 private:
  static std::string body(const TestCase& test, const std::string& detail) {
    if (test.result == Result::passed) return fmt::format("<system-out>{}</system-out>", detail);
    if (test.result == Result::skipped) return fmt::format(R"(<skipped message="{}"/>)", attribute(test.message));
    return fmt::format(R"(<{0} type="{1}" message="{2}">{3}</{0}>)", test.result == Result::error ? "error" : "failure",
                       test.group, attribute(test.message), detail);
  }

  std::string cases_;
  std::map<std::string, size_t> names_;
  std::map<Result, size_t> results_;
  size_t tests_ = 0;
};

// CI systems follow a test across commits by its name, so that holds no size and no line.
TestCase test_for(const Finding& finding, Result result, std::string_view why, const Checkout& checkout) {
  const bool has_function = finding.site && !finding.site->function.empty();
  const SourceLine location = checkout.locate(finding);
  return {name_of(finding.kind),
          fmt::format("[{}] {} in {}", finding.id, name_of(finding.resource),
                      has_function ? finding.site->shown_name() : finding.owner),
          result,
          std::string(why) + headline(finding),
          "",
          location.inside ? location.path : ""};
}

// What happened in a test of the program's goes under that test's name. True if that accounts for all of the finding.
bool add_to_tests(std::map<std::string, TestCase>& tests, const Finding& finding, const TestCase& whole) {
  uint64_t count = 0;
  for (const TestShare& share : finding.tests) {
    count += share.usage.count;
    TestCase& test = tests.try_emplace(share.name, TestCase{"test", share.name, Result::passed, ""}).first->second;
    if (test.message.empty() || test.result < whole.result) {
      Finding own;
      own.kind = finding.kind;
      own.severity = finding.severity;
      own.resource = finding.resource;
      own.owner = finding.owner;
      own.stacks = finding.stacks;
      own.usage = share.usage;
      test.result = whole.result;
      test.message = headline(own);
      test.file = whole.file;
    }
    if (test.detail.size() < kLongestDetail) test.detail += whole.detail + "\n";
  }
  return !finding.tests.empty() && count >= finding.usage.count;
}

Result evidence_result(const Report& report, const FailOn& fail_on) {
  if (fails_as_unjudged(report, fail_on)) return Result::failure;
  return outcome_of(report).needs_mention() ? Result::skipped : Result::passed;
}

}  // namespace

void render_junit(const Report& report, const RenderOptions& options, std::ostream& out) {
  RenderOptions plain = options;
  plain.colour = false;
  const Checkout checkout(report, plain);
  Suite suite;
  for (const Problem& problem : report.problems) {
    suite.add({"evidence", std::string(name_of(problem.cause)), Result::error, problem.message,
               terminal_safe(problem.message)});
  }
  if (report.complete()) {
    suite.add({"evidence", "every process was checked to its exit", evidence_result(report, options.fail_on),
               verdict(report)});
  }
  if (outcome_of(report).command_failed)
    suite.add({"command", "the command succeeded", Result::error, verdict(report)});
  std::map<std::string, TestCase> tests;
  for (const std::string& name : report.tests) tests.try_emplace(name, TestCase{"test", name, Result::passed, ""});
  for (const Finding* finding : shown_findings(report, options)) {
    TestCase test = test_for(*finding, counts_as_failure(*finding, options.fail_on) ? Result::failure : Result::passed,
                             "", checkout);
    test.detail = finding_text(*finding, report, checkout.options()) + seen_in(*finding, report);
    if (!add_to_tests(tests, *finding, test)) suite.add(test);
  }
  for (const auto& [name, test] : tests) suite.add(test);
  for (const Finding& finding : report.fixed) suite.add(test_for(finding, Result::passed, "fixed: ", checkout));
  for (const Finding& finding : report.baselined)
    suite.add(test_for(finding, Result::skipped, "in the baseline: ", checkout));
  for (const Finding& finding : report.suppressed)
    suite.add(test_for(finding, Result::skipped, "suppressed: ", checkout));

  double seconds = 0;
  for (const Process& process : report.processes) seconds = std::max(seconds, process.seconds);
  suite.write(seconds, out);
}

}  // namespace gpuleak::report
