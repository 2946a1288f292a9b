#include "report/format/ledger_reader.h"
#include "tests/fuzz/pipeline.h"

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, size_t size) {
  const gpuleak::record::Bytes whole(data, size);
  gpuleak::fuzz::exercise_result_of([&] { return gpuleak::record::read_ledger({&whole, 1}); });
  return 0;
}
