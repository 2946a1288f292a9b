#include "report/reference/schema.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <vector>

#include "report/format/record_fields.h"
#include "report/model/report_fields.h"

namespace gpuleak::reference {
namespace {

using Definitions = std::map<std::string, std::string>;

// The first to ask for a name has it. Another type of that name is written out where it is used.
std::string define(Definitions& definitions, const std::string& name, const std::string& text) {
  if (definitions.try_emplace(name, text).first->second != text) return "{" + text + "}";
  return fmt::format(R"({{"$ref": "#/$defs/{}"}})", name);
}

std::string list_of_names(const auto& names) {
  constexpr size_t kWidth = 110;
  std::vector<std::string> lines(1);
  for (const std::string_view name : names) {
    if (lines.back().size() + name.size() > kWidth) lines.emplace_back();
    lines.back() += fmt::format(R"({}"{}",)", lines.back().empty() ? "" : " ", name);
  }
  if (!lines.back().empty()) lines.back().pop_back();
  return fmt::format("[\n        {}\n      ]", fmt::join(lines, "\n        "));
}

// Visits the fields of one object.
template <class Format>
class Describer : public json::Io {
 public:
  explicit Describer(Definitions& definitions) : definitions_(definitions) {}

  template <class Value>
  void operator()(const char* key, const Value& /*value*/) {
    always_written(key, schema_of<Value>(key));
  }
  void required(const char* key, const auto& value) { (*this)(key, value); }
  void derived(const char* key, const auto& function) { always_written(key, schema_of<decltype(function())>(key)); }
  void shortened(const char* key, const std::string& text, const auto& /*function*/) { (*this)(key, text); }

  template <class Value>
  void if_set(const char* key, const Value& /*value*/) {
    if constexpr (json::Optional<Value>) {
      properties_.emplace_back(key, schema_of<typename Value::value_type>(key));
    } else {
      properties_.emplace_back(key, schema_of<Value>(key));
    }
  }

  void document(std::string_view format, int version) {
    always_written("format", fmt::format(R"({{"const": "{}"}})", format));
    always_written("schema_version", fmt::format(R"({{"const": {}}})", version));
  }

  // A type whose fields are merged into another's does not rename that one.
  void describe(const char* name, const char* description = "") {
    if (!name_.empty()) return;
    name_ = name;
    description_ = description;
  }

  void pattern(const char* expression) {
    properties_.back().second = fmt::format(R"({{"type": "string", "pattern": "{}"}})", expression);
  }

  // An enumeration is defined under the key that holds it.
  template <class Value>
  std::string schema_of(const char* key) {
    if constexpr (std::is_same_v<Value, bool>) {
      return R"({"type": "boolean"})";
    } else if constexpr (std::is_integral_v<Value>) {
      return std::is_signed_v<Value> ? R"({"type": "integer"})" : R"({"type": "integer", "minimum": 0})";
    } else if constexpr (std::is_floating_point_v<Value>) {
      return R"({"type": "number"})";
    } else if constexpr (std::is_same_v<Value, std::string>) {
      return R"({"type": "string"})";
    } else if constexpr (NamedEnum<Value>) {
      return define(definitions_, key, "\"enum\": " + list_of_names(Names<Value>::all));
    } else if constexpr (json::Optional<Value>) {
      return fmt::format(R"({{"anyOf": [{{"type": "null"}}, {}]}})", schema_of<typename Value::value_type>(key));
    } else if constexpr (json::List<Value>) {
      return fmt::format(R"({{"type": "array", "items": {}}})", schema_of<typename Value::value_type>(key));
    } else if constexpr (json::PairIn<Value, Format>) {
      return define(definitions_, "pair", R"("description": "[count, bytes], or in a stack [module, address]",
      "type": "array", "items": {"type": "integer"}, "minItems": 2, "maxItems": 2)");
    } else {
      Describer object(definitions_);
      const Value value{};
      Format::fields(object, value);
      return define(definitions_, object.name_, object.text());
    }
  }

 private:
  void always_written(const char* key, std::string schema) {
    required_.emplace_back(key);
    properties_.emplace_back(key, std::move(schema));
  }

  [[nodiscard]] std::string text() const {
    std::string text = description_.empty() ? "" : fmt::format("\"description\": \"{}\",\n      ", description_);
    text += "\"type\": \"object\",\n      ";
    if (!required_.empty()) text += "\"required\": " + list_of_names(required_) + ",\n      ";
    std::vector<std::string> lines;
    lines.reserve(properties_.size());
    for (const auto& [key, schema] : properties_) lines.push_back(fmt::format(R"(        "{}": {})", key, schema));
    return text + fmt::format("\"properties\": {{\n{}\n      }}", fmt::join(lines, ",\n"));
  }

  Definitions& definitions_;
  std::string name_;
  std::string description_;
  std::vector<std::string> required_;
  std::vector<std::pair<std::string, std::string>> properties_;
};

}  // namespace

std::string json_schema() {
  Definitions definitions;
  const std::string record = Describer<record::Fields>(definitions).schema_of<record::Process>("");
  const std::string report =
      Describer<report::ReportFields>(definitions).schema_of<report::StoredReport<report::Report>>("");
  std::vector<std::string> entries;
  for (const auto& [name, text] : definitions)
    entries.push_back(fmt::format("    \"{}\": {{\n      {}\n    }}", name, text));
  return fmt::format(R"({{
  "$schema": "https://json-schema.org/draft/2020-12/schema",
  "title": "gpuleak's merged report, or the record of one process; version {}",
  "if": {{"required": ["format"], "properties": {{"format": {{"const": "{}"}}}}}},
  "then": {},
  "else": {},
  "$defs": {{
{}
  }}
}}
)",
                     report::kReportVersion, record::kProcessFormat, record, report, fmt::join(entries, ",\n"));
}

}  // namespace gpuleak::reference
