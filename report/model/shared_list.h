// A list whose items may also be other lists'. Many stacks are made of the same few frames.
#pragma once
#include <algorithm>
#include <compare>
#include <iterator>
#include <memory>
#include <unordered_set>
#include <vector>

namespace gpuleak::report {

template <class Item>
class SharedList {
 public:
  using Ref = std::shared_ptr<Item>;

  class Iterator {
   public:
    using iterator_category = std::random_access_iterator_tag;
    using value_type = Item;
    using difference_type = std::ptrdiff_t;
    using pointer = const Item*;
    using reference = const Item&;

    Iterator() = default;
    explicit Iterator(const Ref* at) : at_(at) {}

    reference operator*() const { return **at_; }
    pointer operator->() const { return at_->get(); }
    reference operator[](difference_type steps) const { return *at_[steps]; }
    Iterator& operator+=(difference_type steps) { return *this = *this + steps; }
    Iterator& operator-=(difference_type steps) { return *this = *this - steps; }
    Iterator& operator++() { return *this += 1; }
    Iterator& operator--() { return *this -= 1; }
    Iterator operator++(int) { return Iterator(at_++); }
    Iterator operator--(int) { return Iterator(at_--); }
    Iterator operator+(difference_type steps) const { return Iterator(at_ + steps); }
    Iterator operator-(difference_type steps) const { return Iterator(at_ - steps); }
    friend Iterator operator+(difference_type steps, Iterator from) { return from + steps; }
    difference_type operator-(Iterator other) const { return at_ - other.at_; }
    auto operator<=>(const Iterator&) const = default;

   private:
    const Ref* at_ = nullptr;
  };

  // Keeps one of each item. It needs std::hash<Item>.
  class Pool {
   public:
    void share(SharedList& list) {
      for (Ref& item : list.items_) item = *items_.insert(item).first;
    }

   private:
    struct ByValue {
      size_t operator()(const Ref& item) const { return std::hash<Item>()(*item); }
      bool operator()(const Ref& a, const Ref& b) const { return *a == *b; }
    };
    std::unordered_set<Ref, ByValue, ByValue> items_;
  };

  SharedList() = default;
  explicit SharedList(std::vector<Ref> items) : items_(std::move(items)) {}

  SharedList& operator=(std::vector<Item> items) {
    items_.clear();
    items_.reserve(items.size());
    for (Item& item : items) items_.push_back(std::make_shared<Item>(std::move(item)));
    return *this;
  }

  [[nodiscard]] size_t size() const { return items_.size(); }
  [[nodiscard]] bool empty() const { return items_.empty(); }
  [[nodiscard]] Iterator begin() const { return Iterator(items_.data()); }
  [[nodiscard]] Iterator end() const { return Iterator(items_.data() + items_.size()); }
  [[nodiscard]] const Item& at(size_t index) const { return *items_.at(index); }
  const Item& operator[](size_t index) const { return *items_[index]; }

  // To change it, and so it becomes this list's own.
  Item& operator[](size_t index) {
    Ref& item = items_[index];
    if (item.use_count() > 1) item = std::make_shared<Item>(*item);
    return *item;
  }

  struct Part {
    Iterator from;
    Iterator to;

    [[nodiscard]] Iterator begin() const { return from; }
    [[nodiscard]] Iterator end() const { return to; }
  };
  [[nodiscard]] Part first(size_t count) const { return {begin(), Iterator(items_.data() + count)}; }

  bool operator==(const SharedList& other) const { return std::equal(begin(), end(), other.begin(), other.end()); }

 private:
  std::vector<Ref> items_;
};

}  // namespace gpuleak::report
