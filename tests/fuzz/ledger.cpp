#include "report/format/ledger_reader.h"
#include "tests/fuzz/pipeline.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const gpuleak::record::Bytes whole = std::as_bytes(std::span(data, size));
  gpuleak::fuzz::exercise_result_of({data, size}, [&] { return gpuleak::record::read_ledger({&whole, 1}); });
  return 0;
}
