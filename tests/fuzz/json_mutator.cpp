// Changes one value of a JSON document. Changing bytes at random would rarely get past the parser.
#include <algorithm>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <random>
#include <vector>

extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t capacity);

namespace {

using nlohmann::json;

void list_values(json& value, std::vector<json*>& out) {
  out.push_back(&value);
  if (!value.is_structured()) return;
  for (json& inner : value) list_values(inner, out);
}

void change(json& value, const json& other, std::minstd_rand& random) {
  static const json kAwkward = {
      0,          1,   -1,      INT32_MAX, INT32_MIN, UINT32_MAX, INT64_MAX,     INT64_MIN,
      UINT64_MAX, 0.5, nullptr, "",        "\x1b\n<", true,       json::array(), json::object()};
  const bool is_filled = value.is_structured() && !value.empty();
  switch (random() % 4) {
    case 0: value = kAwkward[random() % kAwkward.size()]; break;
    case 1:
      if (value.is_array() && is_filled) return value.push_back(json(value[random() % value.size()]));
      value = json(other);
      break;
    default:
      if (is_filled) {
        value.erase(std::next(value.begin(), random() % value.size()));
      } else if (value.is_string()) {
        std::string& text = value.get_ref<std::string&>();
        const size_t length = text.size();
        text.resize(length + 32);
        text.resize(LLVMFuzzerMutate(text.data(), length, text.size()));
      } else {
        value = value.is_boolean() ? json(value != true) : json(random() % 32);
      }
  }
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t capacity, unsigned seed) {
  constexpr int kDeepest = 32;
  std::minstd_rand random(seed);
  if (random() % 8 == 0) return LLVMFuzzerMutate(data, size, capacity);
  const auto is_shallow = [](int depth, json::parse_event_t /*event*/, json& /*value*/) { return depth < kDeepest; };
  json document = json::parse(data, data + size, is_shallow, false);
  if (document.is_discarded()) return LLVMFuzzerMutate(data, size, capacity);
  std::vector<json*> values;
  list_values(document, values);
  json& chosen = *values[random() % values.size()];
  change(chosen, *values[random() % values.size()], random);
  const std::string text = document.dump(-1, ' ', false, json::error_handler_t::replace);
  return text.size() > capacity ? size : std::copy(text.begin(), text.end(), data) - data;
}
