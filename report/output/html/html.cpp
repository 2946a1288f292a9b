#include "report/output/html/html.h"

#include <ostream>
#include <sstream>

#include "report/output/html/page_data.h"
#include "report/output/html/page_template.h"
#include "report/output/text/text.h"
#include "report/policy/verdict.h"
#include "report/text/utf8.h"

namespace gpuleak::report {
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
std::string text_report(const Report& report, RenderOptions options) {
  options.colour = false;
  std::ostringstream text;
  render_text(report, options, text);
  return text.str();
}

}  // namespace

void render_html(const Report& report, const RenderOptions& options, std::ostream& out) {
  const std::string sentence = as_html_text(terminal_safe(verdict(report)));
  out << kPageTemplate.before_title << sentence;
  out << kPageTemplate.before_verdict << sentence;
  out << kPageTemplate.before_data << as_script_text(page_data(report, options));
  out << kPageTemplate.before_text << as_html_text(text_report(report, options));
  out << kPageTemplate.rest;
}

}  // namespace gpuleak::report
