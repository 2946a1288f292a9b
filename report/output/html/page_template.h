// page.html with its styles and scripts inlined, cut at its slots. embed.py generates the definition.
#pragma once
#include <string_view>

namespace gpuleak::report {

struct PageTemplate {
  std::string_view before_title;
  std::string_view before_verdict;
  std::string_view before_data;
  std::string_view before_text;
  std::string_view rest;
};

extern const PageTemplate kPageTemplate;

}  // namespace gpuleak::report
