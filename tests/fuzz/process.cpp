#include "report/format/process_reader.h"
#include "tests/fuzz/pipeline.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  gpuleak::fuzz::exercise_result_of({data, size}, [&] { return gpuleak::record::parse_process({data, size}); });
  return 0;
}
