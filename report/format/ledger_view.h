// Checked access to the records of a ledger, whose bytes cannot be trusted.
#pragma once
#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "report/format/ledger_layout.h"
#include "report/format/ledger_reader.h"

namespace gpuleak::ledger {

class View {
 public:
  explicit View(std::span<const record::Bytes> pieces);

  const Header& header() const { return header_; }

  template <class Record>
  Record get(Id id) const {
    const auto found = load<Record>(offset_of(id));
    if (id == 0 || found.prefix.type != Record::kType) throw FormatError("a ledger record refers to a missing one");
    return found;
  }

  // The `count` items that follow the fixed part of a record.
  template <class Record, class Item>
  std::vector<Item> items(Id id, uint64_t count) const {
    const uint64_t size = get<Record>(id).prefix.granules * kGranule;
    if (size < sizeof(Record) || count > (size - sizeof(Record)) / sizeof(Item)) {
      throw FormatError("a ledger record is longer than its place");
    }
    const std::byte* first = locate(offset_of(id) + sizeof(Record), count * sizeof(Item));
    std::vector<Item> result(count);
    if (count != 0) std::memcpy(result.data(), first, count * sizeof(Item));
    return result;
  }

  std::string text(Id id) const;

  // Calls visit(id, type) for each finished record.
  template <class Visit>
  void for_each(Visit visit) const {
    for (uint64_t offset = sizeof(Header); offset + sizeof(Prefix) <= size_;) {
      const auto prefix = load<Prefix>(offset);
      if (prefix.granules == 0) return;
      if (prefix.type != Type::unfinished) visit(static_cast<Id>(offset / kGranule), prefix.type);
      offset += uint64_t{prefix.granules} * kGranule;
    }
  }

 private:
  static uint64_t offset_of(Id id) { return uint64_t{id} * kGranule; }
  const std::byte* locate(uint64_t offset, uint64_t size) const;

  template <class Value>
  Value load(uint64_t offset) const {
    Value value;
    std::memcpy(&value, locate(offset, sizeof value), sizeof value);
    return value;
  }

  std::span<const record::Bytes> pieces_;
  std::vector<uint64_t> starts_;
  uint64_t size_ = 0;
  Header header_{};
};

}  // namespace gpuleak::ledger
