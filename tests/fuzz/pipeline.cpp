#include "tests/fuzz/pipeline.h"

#include <sstream>

#include "report/evidence/saved_report.h"
#include "report/format/process_json.h"
#include "report/format/process_reader.h"
#include "report/merge/merger.h"
#include "report/output/registry.h"
#include "report/policy/baseline.h"
#include "report/policy/suppressions.h"

namespace gpuleak::fuzz {
namespace {

// The input names the files, so none is opened.
class InventedSymbols : public report::Symbols {
 public:
  std::vector<report::Location> locate(const record::Module& /*module*/, uint64_t address) override {
    if (address % 4 == 0) return {{}};
    return {{"function" + std::to_string(address % 7), "/src/app.cpp", static_cast<uint32_t>(address % 100)}};
  }
  std::string trouble(const record::Module& /*module*/) override { return {}; }
  bool mentions(const record::Module& /*module*/, std::string_view /*text*/) override { return false; }
  std::string call_number(const record::Module& /*module*/, uint64_t /*address*/) override { return "0"; }
  report::Source source_at(const report::Location& location, const report::Surroundings& /*surroundings*/) override {
    return {"call();", {"call();", "", location.line}, location.file, ""};
  }
};

}  // namespace

void exercise(const report::Report& report, size_t choice) {
  const auto formats = report::output_formats();
  choice %= formats.size() + 1;
  if (choice == formats.size()) {
    report::Report compared = report;
    return report::apply_baseline(compared, report, "baseline");
  }
  const report::OutputFormat& format = formats[choice];
  std::ostringstream out;
  format.render(report, {.notes = true, .source_root = "/src"}, out);
  if (format.name == "json") report::parse_report(out.view());
  if (format.name != "suppressions") return;
  report::Report suppressed = report;
  report::suppress(suppressed, report::parse_suppressions(std::move(out).str() + "*:^main$\n", "generated"));
}

void exercise(const record::Process& process, size_t choice) {
  static const report::KnownLibraries libraries;
  if (choice % 10 == 0) record::parse_process(record::to_json_text(process));
  InventedSymbols symbols;
  report::Merger merger(symbols, libraries);
  merger.add(process, {});
  exercise(merger.finish(), choice);
}

}  // namespace gpuleak::fuzz
