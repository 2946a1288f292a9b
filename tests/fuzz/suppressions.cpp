// The two kinds of file that people write by hand: suppressions, and lists of libraries.
#include "report/policy/suppressions.h"

#include "report/format/input_error.h"
#include "report/format/known_libraries.h"
#include "report/format/text_tools.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace gpuleak::report;
  const std::string text(data, size);
  try {
    for (const Suppression& rule : parse_suppressions(text, "input")) contains_pattern(text, rule.pattern);
  } catch (const InputError&) {
  }
  try {
    static const KnownLibraries built_in;
    KnownLibraries libraries = built_in;
    libraries.extend(text, "input");
    static_cast<void>(libraries.of_code(text, text));
  } catch (const InputError&) {
  }
  return 0;
}
