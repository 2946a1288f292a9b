// Turns a ledger into the record that reports are made from.
#pragma once
#include <cstddef>
#include <span>

#include "report/format/format_error.h"
#include "report/format/process_record.h"

namespace gpuleak::record {

using Bytes = std::span<const std::byte>;

// `pieces` are the ledger's bytes in order, split between records if at all: a file read whole is one piece.
// Its writer may have been killed at any point, or may still be running. Throws FormatError.
Process read_ledger(std::span<const Bytes> pieces);

// For the process that writes the ledger, which knows who it is and so needs neither a JSON parser nor the code for
// older versions. A `checkpoint` other than 0 asks what gpuleak.h does: the holdings are then what was acquired since
// and not released, also where it died with its context or an incident names it, unless it is a line's only
// module or context.
Process read_own_ledger(std::span<const Bytes> pieces, const Identity& identity, uint32_t checkpoint);

}  // namespace gpuleak::record
