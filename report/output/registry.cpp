#include "report/output/registry.h"

#include <algorithm>
#include <array>
#include <ostream>

#include "report/format/text_tools.h"
#include "report/output/html/html.h"
#include "report/output/json.h"
#include "report/output/text/text.h"
#include "report/policy/suppressions.h"

namespace gpuleak::report {

// Each is the whole of one file in this folder.
Renderer render_sarif, render_junit, render_gitlab, render_github, render_markdown, render_prometheus;

namespace {

void render_suppressions(const Report& report, const RenderOptions& /*options*/, std::ostream& out) {
  out << generate_suppressions(report);
}

constexpr auto kFormats = std::to_array<OutputFormat>({
    {"text", ".txt", "For a terminal", render_text, true},
    {"json", ".json", "Everything; can be read back, and serves as a baseline", render_json},
    {"html", ".html", "One web page, with charts", render_html},
    {"sarif", ".sarif", "SARIF 2.1.0, for GitHub's code scanning", render_sarif},
    {"junit", ".xml", "A case for each of the program's tests, and for each other finding", render_junit},
    {"gitlab", "", "GitLab's code quality report", render_gitlab},
    {"github", "", "Workflow commands, which GitHub Actions shows as annotations", render_github, true},
    {"markdown", ".md", "For a step summary or a comment", render_markdown},
    {"prometheus", ".prom", "[Metrics](views.md#prometheus) in Prometheus's text form", render_prometheus},
    {"suppressions", ".supp", "Suppressions that hide every error and warning", render_suppressions},
});

}  // namespace

std::span<const OutputFormat> output_formats() { return kFormats; }

const OutputFormat& output_format(std::string_view name) {
  return kFormats.at(std::ranges::find(kFormats, name, &OutputFormat::name) - kFormats.begin());
}

const OutputFormat* format_for_file(std::string_view file) {
  const std::string name = lower_case(file);
  const auto found = std::ranges::find_if(kFormats, [&](const OutputFormat& format) {
    return !format.extension.empty() && name.ends_with(format.extension);
  });
  return found != kFormats.end() ? &*found : nullptr;
}

}  // namespace gpuleak::report
