#include "report/evidence/saved_report.h"
#include "tests/fuzz/pipeline.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  gpuleak::fuzz::exercise_result_of({data, size}, [&] { return gpuleak::report::parse_report({data, size}); });
  return 0;
}
