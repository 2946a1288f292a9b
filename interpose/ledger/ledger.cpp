#include "interpose/ledger/ledger.h"

#include <algorithm>
#include <cstring>
#include <limits>

namespace gpuleak::ledger {
namespace {

constexpr size_t kSmallestExtent = size_t{64} << 10;  // a multiple of every page size
constexpr size_t kLargestExtent = size_t{8} << 20;

constexpr size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

Prefix& prefix_at(std::byte* place) { return *reinterpret_cast<Prefix*>(place); }

std::string_view content_of(const Label& label) {
  return std::string_view(reinterpret_cast<const char*>(&label), sizeof label).substr(sizeof(Prefix));
}

}  // namespace

Ledger::Ledger(Storage& storage) : storage_(storage) {
  grow(sizeof(Header));
  free_ = free_.subspan(sizeof(Header));
  header_->granules = sizeof(Header) / kGranule;
  header_->version = kVersion;
  header_->magic = kMagic;
}

std::span<Slot> Ledger::append_slots(size_t count) {
  const Slot empty{};
  return {reinterpret_cast<Slot*>(append_bytes(Type::slot, std::as_bytes(std::span(&empty, 1)), {}, count).second),
          count};
}

Id Ledger::text(std::string_view content) {
  if (content.empty()) return 0;
  const std::lock_guard lock(texts_mutex_);
  if (const auto known = texts_.find(content); known != texts_.end()) return known->second;
  const auto stored = append(Text{{}, content.size()}, std::as_bytes(std::span(content)));
  texts_.emplace(std::string_view(reinterpret_cast<const char*>(stored.record + 1), content.size()), stored.id);
  return stored.id;
}

Id Ledger::known_text(std::string_view content) {
  const std::lock_guard lock(texts_mutex_);
  const auto known = texts_.find(content);
  return known != texts_.end() ? known->second : 0;
}

Id Ledger::relabel(Id label, const std::function<void(Label&)>& change) {
  Label wanted = label != 0 ? at<Label>(label) : Label{};
  change(wanted);
  if (content_of(wanted) == content_of(Label{})) return 0;
  const std::lock_guard lock(labels_mutex_);
  if (const auto known = labels_.find(content_of(wanted)); known != labels_.end()) return known->second;
  const Ref<Label> stored = append(wanted);
  labels_.emplace(content_of(*stored), stored.id);
  return stored.id;
}

void Ledger::notice(Topic topic, std::string_view content) { append(Notice{{}, topic, text(content)}); }

void Ledger::mark_incomplete(std::string_view cause) {
  if (__atomic_exchange_n(&header_->incomplete, 1, __ATOMIC_ACQ_REL) != 0) return;
  cause.copy(header_->incomplete_cause.data(), header_->incomplete_cause.size() - 1);
}

std::vector<record::Bytes> Ledger::pieces() {
  const std::lock_guard lock(mutex_);
  return {extents_.begin(), extents_.end()};
}

std::pair<Id, std::byte*> Ledger::append_bytes(Type type, record::Bytes fixed, record::Bytes tail, size_t copies) {
  const size_t size = round_up(fixed.size() + tail.size(), kGranule);
  const std::lock_guard lock(mutex_);
  if (free_.size() < size * copies) grow(size * copies);
  const std::pair first{static_cast<Id>((length_ - free_.size()) / kGranule), free_.data()};
  for (size_t copy = 0; copy < copies; ++copy) {
    std::byte* place = free_.data();
    publish(prefix_at(place).granules, static_cast<uint32_t>(size / kGranule));
    std::copy(fixed.begin() + sizeof(Prefix), fixed.end(), place + sizeof(Prefix));
    std::copy(tail.begin(), tail.end(), place + fixed.size());
    publish(prefix_at(place).type, type);
    free_ = free_.subspan(size);
  }
  return first;
}

void Ledger::grow(size_t needed) {
  const size_t size = round_up(std::max(needed, std::min<size_t>(length_ / 4, kLargestExtent)), kSmallestExtent);
  if ((length_ + size) / kGranule > std::numeric_limits<Id>::max()) throw std::bad_alloc();
  const Storage::Extent extent = storage_.extend(size);
  extents_.push_back(extent.bytes);
  // What is left of the last extent becomes a record that is never finished.
  if (!free_.empty()) publish(prefix_at(free_.data()).granules, static_cast<uint32_t>(free_.size() / kGranule));
  free_ = extent.bytes;
  length_ += size;
  if (header_ == nullptr) header_ = reinterpret_cast<Header*>(extent.bytes.data());
  if (extent.fault != nullptr) return mark_incomplete(extent.fault);
  publish(header_->length, length_);
}

std::byte* Ledger::locate(Id id) {
  const std::lock_guard lock(mutex_);
  uint64_t offset = uint64_t{id} * kGranule;
  auto extent = extents_.begin();
  for (; offset >= extent->size(); ++extent) offset -= extent->size();
  return extent->data() + offset;
}

}  // namespace gpuleak::ledger
