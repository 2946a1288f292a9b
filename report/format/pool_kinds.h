// The pools that say how much they have reserved. Ledgers store these numbers: append, never reorder.
#pragma once
#include <cstdint>

#include "report/format/names.h"
#include "report/format/resources.h"

namespace gpuleak {

enum class PoolKind : uint8_t { pytorch, stream_ordered, graph };

struct PoolKindRow {
  std::string_view name;
  std::string_view title;
  std::string_view trim;     // the call that gives its idle memory back
  std::string_view library;  // whose blocks it is made of; empty for the driver's
  Resource hands_out;
};

inline constexpr auto kPoolKindTable = std::to_array<PoolKindRow>({
    {"pytorch", "PyTorch's pool", "torch.cuda.empty_cache()", "PyTorch", Resource::tensor},
    {"stream-ordered", "the stream-ordered pool", "cudaMemPoolTrimTo", "", Resource::pool_memory},
    {"graph", "the graphs' pool", "cudaDeviceGraphMemTrim", "", Resource::graph_memory},
});

template <>
struct Names<PoolKind> {
  static constexpr auto all = names_in_table(kPoolKindTable);
};

constexpr const PoolKindRow& row_of(PoolKind kind) { return kPoolKindTable[static_cast<size_t>(kind)]; }

}  // namespace gpuleak
