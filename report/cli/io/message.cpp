#include "report/cli/io/message.h"

#include <cstdio>

#include "report/output/text/page.h"

namespace gpuleak::cli {

void print_message(std::string_view text) {
  report::Page page(false);
  page.line(report::Ink::plain, "gpuleak: ", text);
  std::fputs(page.text().c_str(), stderr);
}

}  // namespace gpuleak::cli
