#include <nlohmann/json.hpp>
#include <sstream>

#include "report/format/text_tools.h"
#include "report/model/report_fields.h"
#include "report/model/wording.h"
#include "report/output/json.h"
#include "report/policy/verdict.h"

namespace gpuleak::report {
namespace {

using Tree = nlohmann::ordered_json;

template <class Value>
Tree encode(const Value& value);

class ObjectWriter {
 public:
  explicit ObjectWriter(Tree& object) : object_(object) {
    // Growing an ordered object copies its members, whole stacks included.
    constexpr size_t kMostFields = 32;
    object_.get_ref<Tree::object_t&>().reserve(kMostFields);
  }

  void operator()(const char* key, const auto& value) { object_[key] = encode(value); }
  void required(const char* key, const auto& value) { (*this)(key, value); }

  template <class Value>
  void if_set(const char* key, const Value& value) {
    if constexpr (requires { value.empty(); }) {
      if (!value.empty()) (*this)(key, value);
    } else if (value) {
      (*this)(key, value);
    }
  }

  void module(const std::string& path) {
    object_["module"] = file_name(path);
    if_set("module_path", path);
  }

  void message(const Finding& finding) { object_["message"] = headline(finding); }

  void stack(const char* key, const TraceRef& trace) {
    for (const char* group : {"calls", "stacks"}) object_.emplace(group, Tree::object());
    if (!trace) return;
    object_["calls"][key] = encode(*trace);
    object_["stacks"][key] = encode(trace->frames);
  }

 private:
  Tree& object_;
};

template <class Value>
Tree encode(const Value& value) {
  if constexpr (std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string>) {
    return value;
  } else if constexpr (NamedEnum<Value>) {
    return name_of(value);
  } else if constexpr (json::Optional<Value>) {
    return value ? encode(*value) : Tree();
  } else if constexpr (json::List<Value>) {
    Tree list = Tree::array();
    for (const auto& item : value) list.push_back(encode(item));
    return list;
  } else {
    Tree object = Tree::object();
    ObjectWriter writer(object);
    json::fields(writer, value);
    return object;
  }
}

// One entry to a line: only that entry is ever a tree in memory, and two reports can be compared line by line.
class DocumentWriter {
 public:
  explicit DocumentWriter(std::ostream& out) : out_(out) {}

  template <class Value>
  void operator()(const char* key, const Value& value) {
    out_ << std::exchange(separator_, ",\n") << "  \"" << key << "\": ";
    if constexpr (json::List<Value>) {
      out_ << '[';
      for (const auto& item : value) out_ << (&item == value.data() ? "\n    " : ",\n    ") << text_of(item);
      out_ << (value.empty() ? "]" : "\n  ]");
    } else {
      out_ << text_of(value);
    }
  }
  void required(const char* key, const auto& value) { (*this)(key, value); }

 private:
  static std::string text_of(const auto& value) {
    return encode(value).dump(-1, ' ', true, Tree::error_handler_t::replace);
  }

  std::ostream& out_;
  const char* separator_ = "{\n";
};

}  // namespace

void render_json(const Report& report, const RenderOptions& /*options*/, std::ostream& out) {
  DocumentWriter writer(out);
  writer("format", std::string(json::kReportFormat));
  writer("schema_version", json::kReportVersion);
  writer("complete", report.complete());
  writer("verdict", verdict(report));
  json::fields(writer, report);
  out << "\n}\n";
}

std::string to_json_text(const Report& report) {
  std::ostringstream out;
  render_json(report, {}, out);
  return std::move(out).str();
}

}  // namespace gpuleak::report
