// Reads a ledger of any release. The preload refers to nothing here, so it is not linked with it.
#include "report/format/ledger_view.h"
#include "report/format/process_reader.h"

namespace gpuleak::ledger {
namespace {

// Version 1 has room for 32 resources, a header of a fixed size, and a name's Text where version 2 has a Label.
// Its other records are those of version 2.
class Version1 : public View {
 public:
  explicit Version1(std::span<const record::Bytes> pieces) : View(pieces, header_of(pieces.front())) {}

  Label label(Id id) const override {
    Label named{};
    named.name = id;
    return named;
  }

  OutOfMemory out_of_memory(Id id) const override {
    const auto old = get<OldOutOfMemory>(id);
    OutOfMemory failure{};
    std::memcpy(static_cast<void*>(&failure), old.through_holders.data(), old.through_holders.size());
    std::copy(old.totals.begin(), old.totals.end(), failure.totals.begin());
    failure.device = old.device;
    failure.resource = old.resource;
    return failure;
  }

 private:
  static constexpr size_t kResources = 32;

  struct alignas(kGranule) OldHeader {
    std::array<std::byte, 320> through_incomplete_cause;
    std::array<Peak, kResources> peaks;
  };
  static_assert(offsetof(OldHeader, peaks) == offsetof(Header, granules));

  struct OldOutOfMemory {
    static constexpr Type kType = Type::out_of_memory;
    std::array<std::byte, 480> through_holders;
    std::array<Usage, kResources> totals;
    int16_t device;
    Resource resource;
  };
  static_assert(offsetof(OldOutOfMemory, totals) == offsetof(OutOfMemory, device));

  static Header header_of(record::Bytes start) {
    OldHeader old{};
    if (start.size() < sizeof old) throw FormatError("the ledger is truncated");
    std::memcpy(static_cast<void*>(&old), start.data(), sizeof old);
    Header header{};
    std::memcpy(static_cast<void*>(&header), old.through_incomplete_cause.data(), old.through_incomplete_cause.size());
    header.granules = sizeof old / kGranule;
    std::copy(old.peaks.begin(), old.peaks.end(), header.peaks.begin());
    return header;
  }
};

}  // namespace
}  // namespace gpuleak::ledger

namespace gpuleak::record {

Process read_ledger(std::span<const Bytes> pieces) {
  auto [process, marker] = ledger::version_of(pieces) == 1 ? ledger::read_records(ledger::Version1(pieces), 0)
                                                           : ledger::read_records(ledger::View(pieces), 0);
  if (!marker.empty()) process.identity = parse_marker(marker);
  if (process.identity.pid == 0) throw FormatError("the ledger does not say which process wrote it");
  return std::move(process);
}

}  // namespace gpuleak::record
