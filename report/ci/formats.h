// The formats that CI systems read. Each is a report::Renderer.
#pragma once
#include "report/render/renderer.h"

namespace gpuleak::ci {

// SARIF 2.1.0, within the limits of GitHub's code scanning.
void render_sarif(const report::Report& report, const report::RenderOptions& options, std::ostream& out);
void render_junit(const report::Report& report, const report::RenderOptions& options, std::ostream& out);
// GitLab's code quality report.
void render_gitlab(const report::Report& report, const report::RenderOptions& options, std::ostream& out);
// Workflow commands, which GitHub Actions turns into annotations when a step prints them.
void render_github(const report::Report& report, const report::RenderOptions& options, std::ostream& out);
// For a step summary or a comment.
void render_markdown(const report::Report& report, const report::RenderOptions& options, std::ostream& out);

}  // namespace gpuleak::ci
