#include "report/format/json_reader.h"

#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

namespace gpuleak::json {
namespace {

using Tree = nlohmann::json;

// The library's own builder has no limit on depth, and with a callback to set one it takes quadratic time.
class TreeBuilder {
 public:
  explicit TreeBuilder(Tree& root) : root_(root) {}

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(int64_t value) { return add(value); }
  bool number_unsigned(uint64_t value) { return add(value); }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(std::string& text) { return add(text); }
  static bool binary(Tree::binary_t& /*bytes*/) { return false; }
  bool start_object(size_t /*size*/) { return add(Tree::value_t::object); }
  bool start_array(size_t /*size*/) { return add(Tree::value_t::array); }
  bool end_object() { return end_array(); }
  static bool parse_error(size_t /*at*/, const std::string& /*token*/, const std::exception& /*error*/) {
    return false;
  }

  bool key(std::string& name) {
    member_ = &(*open_.back())[name];
    return true;
  }

  bool end_array() {
    open_.pop_back();
    return true;
  }

 private:
  bool add(Tree value) {
    constexpr size_t kDeepest = 32;
    if (open_.empty() && !value.is_object()) return false;
    Tree& place = open_.empty() ? root_ : open_.back()->is_array() ? open_.back()->emplace_back() : *member_;
    place = std::move(value);
    if (place.is_structured()) open_.push_back(&place);
    if (open_.size() > kDeepest)
      throw FormatError("the JSON is nested more than " + std::to_string(kDeepest) + " deep");
    return true;
  }

  Tree& root_;
  std::vector<Tree*> open_;
  Tree* member_ = nullptr;
};

}  // namespace

Document::Document(std::string_view text) : tree_(std::make_unique<Tree>()) {
  if (text.empty()) throw FormatError("the file is empty");
  TreeBuilder builder(*tree_);
  if (Tree::sax_parse(text, &builder)) return;
  const std::string cause = "the JSON is truncated or malformed";
  if (tree_->is_null()) throw NotJson(cause + ", or is not saved as UTF-8");
  throw FormatError(cause);
}

Document::~Document() = default;

std::optional<std::string_view> Document::format() const {
  const std::optional<Node> format = root().find("format");
  return format ? std::optional<std::string_view>(format->string()) : std::nullopt;
}

void Node::require(bool valid) const {
  if (!valid) throw FormatError(std::string("the field \"") + key_ + "\" has a value that is not allowed");
}

bool Node::is_null() const { return value_->is_null(); }

bool Node::is_object() const { return value_->is_object(); }

std::optional<Node> Node::find(const char* key) const {
  const auto found = value_->find(key);
  return found == value_->end() || found->is_null() ? std::nullopt : std::optional(Node(*found, key));
}

Node Node::member(const char* key) const {
  const auto found = value_->find(key);
  if (found == value_->end()) throw FormatError(std::string("it is malformed: the field \"") + key + "\" is missing");
  return {*found, key};
}

size_t Node::length() const {
  require(value_->is_array());
  return value_->size();
}

Node Node::item(size_t index) const { return {(*value_)[index], key_}; }

bool Node::boolean() const {
  require(value_->is_boolean());
  return value_->get<bool>();
}

double Node::number() const {
  require(value_->is_number());
  return value_->get<double>();
}

uint64_t Node::integer(int64_t least, uint64_t most) const {
  require(value_->is_number_unsigned() ? value_->get<uint64_t>() <= most
                                       : value_->is_number_integer() && value_->get<int64_t>() >= least);
  return value_->get<uint64_t>();
}

const std::string& Node::string() const {
  require(value_->is_string());
  return value_->get_ref<const std::string&>();
}

void Node::require_document(std::string_view format, int version) const {
  if (const std::optional<Node> named = find("format"); named && named->string() != format) {
    throw FormatError("it is not a " + std::string(format) + " file");
  }
  const uint64_t found = member("schema_version").integer(0, INT32_MAX);
  if (std::cmp_equal(found, version)) return;
  throw FormatError("it has schema version " + std::to_string(found) + ", and this gpuleak reads version " +
                    std::to_string(version) + "; use the gpuleak that wrote it");
}

}  // namespace gpuleak::json
