// Appends records to a ledger. They never move, so their owners change them in place.
#pragma once
#include <atomic>
#include <functional>
#include <mutex>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "interpose/ledger/storage.h"
#include "report/format/ledger_layout.h"
#include "report/format/ledger_reader.h"

namespace gpuleak::ledger {

// Stores a field after everything written before it, so that a kill or a live reader never finds it early.
template <class Field>
void publish(Field& field, std::type_identity_t<Field> value) {
  __atomic_store(&field, &value, __ATOMIC_RELEASE);
}

// Reads a field that another thread may publish.
template <class Field>
Field observe(const Field& field) {
  Field value;
  __atomic_load(&field, &value, __ATOMIC_ACQUIRE);
  return value;
}

template <class Record>
struct Ref {
  Id id = 0;
  Record* record = nullptr;
  Record* operator->() const { return record; }
  Record& operator*() const { return *record; }
  explicit operator bool() const { return record != nullptr; }
};

class Ledger {
 public:
  explicit Ledger(Storage& storage);

  Header& header() { return *header_; }

  // Appends `content`, followed by `tail`.
  template <class Record>
  Ref<Record> append(const Record& content, std::span<const std::byte> tail = {}) {
    static_assert(std::has_unique_object_representations_v<Record>, "spell out its padding, so that it is zero");
    const auto [id, place] = append_bytes(Record::kType, std::as_bytes(std::span(&content, 1)), tail, 1);
    return {id, reinterpret_cast<Record*>(place)};
  }

  // Adjacent empty slots, under one lock.
  std::span<Slot> append_slots(size_t count);

  // Equal texts share one record.
  Id text(std::string_view content);
  // 0 unless it is there already.
  Id known_text(std::string_view content);
  // The label that is like `label`, which may be 0, but for `change`. Equal labels share one record.
  Id relabel(Id label, const std::function<void(Label&)>& change);
  void notice(Topic topic, std::string_view content);

  template <class Record>
  Record& at(Id id) {
    return *reinterpret_cast<Record*>(locate(id));
  }

  // The first cause stands. It neither allocates nor locks.
  void mark_incomplete(std::string_view cause);

  std::vector<record::Bytes> pieces();

 private:
  std::pair<Id, std::byte*> append_bytes(Type type, record::Bytes fixed, record::Bytes tail, size_t copies);
  void grow(size_t needed);
  std::byte* locate(Id id);

  Storage& storage_;
  Header* header_ = nullptr;
  std::mutex mutex_;
  std::vector<std::span<std::byte>> extents_;
  std::span<std::byte> free_;
  uint64_t length_ = 0;
  std::mutex texts_mutex_;
  std::unordered_map<std::string_view, Id> texts_;
  std::mutex labels_mutex_;
  std::unordered_map<std::string_view, Id> labels_;
};

}  // namespace gpuleak::ledger
