#include "tests/fuzz/pipeline.h"

#include <array>
#include <sstream>

#include "report/analyse/merger.h"
#include "report/analyse/suppressions.h"
#include "report/ci/formats.h"
#include "report/format/process_json.h"
#include "report/render/json.h"
#include "report/render/text.h"
#include "report/views/html.h"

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
  std::string source_line(const std::string& /*file*/, uint32_t /*line*/) override { return "call();"; }
};

void read_json_back(const report::Report& report, const report::RenderOptions& /*options*/, std::ostream& /*out*/) {
  report::parse_report(report::to_json_text(report));
}

void read_suppressions_back(const report::Report& report, const report::RenderOptions& /*options*/,
                            std::ostream& /*out*/) {
  report::parse_suppressions(report::generate_suppressions(report), "generated");
}

}  // namespace

void exercise(const report::Report& report, size_t choice) {
  static constexpr std::array<report::Renderer, 9> kOutputs = {
      report::render_text, ci::render_sarif,   ci::render_junit, ci::render_gitlab,     ci::render_github,
      ci::render_markdown, views::render_html, read_json_back,   read_suppressions_back};
  std::ostringstream out;
  kOutputs[choice % kOutputs.size()](report, {.notes = true, .source_root = "/src"}, out);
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
