#include "report/format/ledger_view.h"

namespace gpuleak::ledger {
namespace {

// What every version has in common.
constexpr size_t kThroughVersion = offsetof(Header, version) + sizeof(Header::version);

Header start_of_header(std::span<const record::Bytes> pieces, size_t size) {
  if (pieces.empty() || pieces.front().empty()) throw FormatError("the ledger is empty");
  if (pieces.front().size() < size) throw FormatError("the ledger is truncated");
  Header header{};
  std::memcpy(static_cast<void*>(&header), pieces.front().data(), size);
  return header;
}

Header current_header(std::span<const record::Bytes> pieces) {
  if (const uint32_t version = version_of(pieces); version != kVersion) {
    throw FormatError("the ledger has version " + std::to_string(version) + ", and this gpuleak reads up to version " +
                      std::to_string(kVersion) + "; use the gpuleak that recorded it");
  }
  const Header start = start_of_header(pieces, offsetof(Header, peaks));
  if (start.granules < offsetof(Header, peaks) / kGranule || start.granules > pieces.front().size() / kGranule)
    throw FormatError("the ledger is truncated");
  return start_of_header(pieces, std::min<size_t>(start.granules * kGranule, sizeof(Header)));
}

}  // namespace

uint32_t version_of(std::span<const record::Bytes> pieces) {
  if (start_of_header(pieces, sizeof kMagic).magic != kMagic) throw FormatError("it is not a gpuleak ledger");
  return start_of_header(pieces, kThroughVersion).version;
}

View::View(std::span<const record::Bytes> pieces) : View(pieces, current_header(pieces)) {}

View::View(std::span<const record::Bytes> pieces, const Header& header) : pieces_(pieces), header_(header) {
  for (const record::Bytes piece : pieces) {
    starts_.push_back(size_);
    size_ += piece.size();
  }
  if (header_.length > size_) throw FormatError("the ledger is truncated");
}

std::string View::text(Id id) const {
  if (id == 0) return {};
  const auto characters = items<Text, char>(id, get<Text>(id).length);
  return {characters.begin(), characters.end()};
}

const std::byte* View::locate(uint64_t offset, uint64_t size) const {
  const auto piece =
      static_cast<size_t>(std::upper_bound(starts_.begin(), starts_.end(), offset) - starts_.begin()) - 1;
  const uint64_t within = offset - starts_[piece];
  if (within + size > pieces_[piece].size()) throw FormatError("the ledger is truncated");
  return pieces_[piece].data() + within;
}

}  // namespace gpuleak::ledger
