// fill_pages FILE...: rewrites what these files take from the code's tables. scripts/update_docs runs it.
#include <fmt/core.h>

#include <iostream>

#include "report/evidence/evidence.h"
#include "report/format/input_error.h"
#include "report/reference/parts.h"
#include "report/reference/schema.h"
#include "report/system/files.h"

namespace gpuleak::reference {
namespace {

std::string with_parts(std::string page, const std::string& path, std::span<const Part> parts,
                       std::string_view comment_start, std::string_view comment_end) {
  for (const Part& part : parts) {
    const auto comment = [&](std::string_view word) {
      return fmt::format("{}{} {}{}", comment_start, word, part.name, comment_end);
    };
    const std::string opening = comment("begin") + '\n';
    const size_t begin = page.find(opening);
    if (begin == std::string::npos) continue;
    const size_t first = begin + opening.size();
    const size_t end = page.find(comment("end"), first);
    if (end == std::string::npos)
      throw report::InputError(fmt::format("{}: a part has no end; add the line {}", path, comment("end")));
    page.replace(first, end - first, part.make());
  }
  return page;
}

std::string filled(const std::string& page, const std::string& path) {
  if (path.ends_with(".schema.json")) return json_schema();
  if (path.ends_with(".md")) return with_parts(page, path, markdown_parts(), "<!-- ", " -->");
  return with_parts(page, path, man_parts(), ".\\\" ", "");
}

}  // namespace
}  // namespace gpuleak::reference

int main(int argc, char** argv) try {
  using namespace gpuleak;
  for (int i = 1; i < argc; ++i) {
    const std::string page = report::read_text_file(argv[i], report::kLargestSmallFile);
    if (const std::string text = reference::filled(page, argv[i]); text != page) report::write_file(argv[i], text);
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "fill_pages: " << error.what() << '\n';
  return 2;
}
