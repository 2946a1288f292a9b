#include "report/views/html.h"

#include <ostream>
#include <sstream>

#include "report/render/text.h"
#include "report/render/verdict.h"
#include "report/render/words.h"
#include "report/views/html/page_data.h"
#include "report/views/html/page_template.h"

namespace gpuleak::views {
namespace {

std::string as_html_text(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    switch (c) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      default: escaped += c;
    }
  }
  return escaped;
}

// Only "<" can end a script element or open a comment in it, and in JSON it occurs only inside strings.
std::string as_script_text(std::string_view json) {
  std::string escaped;
  for (const char c : json) {
    if (c == '<') {
      escaped += "\\u003c";
    } else {
      escaped += c;
    }
  }
  return escaped;
}

// Some CI servers forbid the scripts of archived pages.
std::string text_report(const report::Report& report, report::RenderOptions options) {
  options.colour = false;
  std::ostringstream text;
  report::render_text(report, options, text);
  return text.str();
}

}  // namespace

void render_html(const report::Report& report, const report::RenderOptions& options, std::ostream& out) {
  const std::string verdict = as_html_text(report::terminal_safe(report::verdict(report)));
  out << kPageTemplate.before_title << verdict;
  out << kPageTemplate.before_verdict << verdict;
  out << kPageTemplate.before_text << as_html_text(text_report(report, options));
  out << kPageTemplate.before_data << as_script_text(page_data(report, options));
  out << kPageTemplate.rest;
}

}  // namespace gpuleak::views
