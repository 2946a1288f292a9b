#include "report/format/ledger_view.h"

namespace gpuleak::ledger {

View::View(std::span<const record::Bytes> pieces) : pieces_(pieces) {
  for (const record::Bytes piece : pieces) {
    starts_.push_back(size_);
    size_ += piece.size();
  }
  if (size_ == 0) throw FormatError("the ledger is empty");
  if (load<decltype(Header::magic)>(0) != kMagic) throw FormatError("it is not a gpuleak ledger");
  if (const auto version = load<uint32_t>(offsetof(Header, version)); version != kVersion) {
    throw FormatError("the ledger has version " + std::to_string(version) + ", and this gpuleak reads version " +
                      std::to_string(kVersion) + "; use the gpuleak that recorded it");
  }
  header_ = load<Header>(0);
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
