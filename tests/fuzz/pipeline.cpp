#include "tests/fuzz/pipeline.h"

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

}  // namespace

void exercise(const report::Report& report) {
  const report::RenderOptions options{.notes = true, .source_root = "/src"};
  for (const report::Renderer render : {report::render_text, ci::render_sarif, ci::render_junit, ci::render_gitlab,
                                        ci::render_github, ci::render_markdown, views::render_html}) {
    std::ostringstream out;
    render(report, options, out);
  }
  report::parse_report(report::to_json_text(report));
  report::parse_suppressions(report::generate_suppressions(report), "generated");
}

void exercise(const record::Process& process) {
  static const report::KnownLibraries libraries;
  InventedSymbols symbols;
  record::parse_process(record::to_json_text(process));
  report::Merger merger(symbols, libraries);
  merger.add(process, {});
  exercise(merger.finish());
}

}  // namespace gpuleak::fuzz
