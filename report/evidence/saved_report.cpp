#include <fmt/core.h>

#include <bit>
#include <nlohmann/json.hpp>

#include "report/evidence/saved_report.h"
#include "report/model/report_fields.h"

namespace gpuleak::report {
namespace {

using Json = nlohmann::json;

void require(bool valid, const char* key) {
  if (!valid) throw FormatError(fmt::format("the field \"{}\" has a value that is not allowed", key));
}

// Values that no gpuleak writes, and that would overflow when timelines are added up.
void check(const Timeline& timeline, const char* key) {
  if (timeline.values.empty()) return;
  require(std::has_single_bit(timeline.interval) && timeline.interval <= (1ULL << 44) &&
              timeline.start < (1ULL << 52) && timeline.values.size() <= 4096,
          key);
}
void check(const SiteUsage& site, const char* key) { require(site.trace != nullptr, key); }
void check(const auto& /*value*/, const char* /*key*/) {}

template <class Value>
void decode(const Json& source, const char* key, Value& value);

class ObjectReader {
 public:
  explicit ObjectReader(const Json& object) : object_(object) {}

  void operator()(const char* key, auto& value) {
    if (const Json* found = member(&object_, key)) decode(*found, key, value);
  }
  void if_set(const char* key, auto& value) { (*this)(key, value); }

  void required(const char* key, auto& value) {
    if (member(&object_, key) == nullptr) throw FormatError(fmt::format("the field \"{}\" is missing", key));
    (*this)(key, value);
  }

  void module(std::string& path) {
    (*this)("module", path);
    (*this)("module_path", path);
  }

  static void message(const Finding& /*derived*/) {}

  void stack(const char* key, TraceRef& result) {
    const Json* frames = member(member(&object_, "stacks"), key);
    if (frames == nullptr) return;
    Trace trace;
    decode(*frames, key, trace.frames);
    if (const Json* call = member(member(&object_, "calls"), key)) decode(*call, key, trace);
    require(!trace.site || *trace.site < trace.frames.size(), "site");
    result = std::make_shared<const Trace>(std::move(trace));
  }

 private:
  static const Json* member(const Json* object, const char* key) {
    if (object == nullptr) return nullptr;
    const auto found = object->find(key);
    return found == object->end() || found->is_null() ? nullptr : &*found;
  }

  const Json& object_;
};

template <class Value>
void decode(const Json& source, const char* key, Value& value) {
  if constexpr (std::is_same_v<Value, bool>) {
    require(source.is_boolean(), key);
    source.get_to(value);
  } else if constexpr (std::is_arithmetic_v<Value>) {
    require(source.is_number(), key);
    if constexpr (std::is_integral_v<Value>) {
      require(source.is_number_integer(), key);
      require(source.is_number_unsigned() ? std::in_range<Value>(source.get<uint64_t>())
                                          : std::in_range<Value>(source.get<int64_t>()),
              key);
    }
    source.get_to(value);
  } else if constexpr (std::is_same_v<Value, std::string>) {
    require(source.is_string(), key);
    source.get_to(value);
  } else if constexpr (NamedEnum<Value>) {
    std::string name;
    decode(source, key, name);
    require(from_name<Value>(name).has_value(), key);
    value = *from_name<Value>(name);
  } else if constexpr (json::Optional<Value>) {
    decode(source, key, value.emplace());
  } else if constexpr (json::List<Value>) {
    require(source.is_array(), key);
    for (const Json& item : source) decode(item, key, value.emplace_back());
  } else {
    require(source.is_object(), key);
    ObjectReader reader(source);
    json::fields(reader, value);
    check(value, key);
  }
}

// Runs before a tree is built, which a file of nothing but brackets would make enormous.
void refuse_deep_nesting(std::string_view text) {
  constexpr int kDeepest = 32;
  int open = 0;
  for (const char* at = text.begin(); at < text.end(); ++at) {
    switch (*at) {
      case '"':
        for (++at; at < text.end() - 1 && *at != '"';) at += *at == '\\' ? 2 : 1;
        if (at >= text.end()) return;
        break;
      case '[':
      case '{': ++open; break;
      case ']':
      case '}': --open; break;
      default: break;
    }
    if (open > kDeepest) throw FormatError(fmt::format("the JSON is nested more than {} deep", kDeepest));
  }
}

void check_process_references(const Report& report) {
  const auto check_index = [&](ProcessIndex index) { require(index < report.processes.size(), "process"); };
  const auto check_shares = [&](const std::vector<Share>& shares) {
    for (const Share& share : shares) check_index(share.process);
  };
  for (const auto* list : {&report.findings, &report.suppressed, &report.kept, &report.baselined, &report.fixed}) {
    for (const Finding& finding : *list) {
      check_shares(finding.shares);
      for (const Path& path : finding.paths) check_shares(path.shares);
      if (finding.importers) std::ranges::for_each(finding.importers->processes, check_index);
    }
  }
  for (const Peak& peak : report.peaks) check_index(peak.process);
}

}  // namespace

Report parse_report(std::string_view text) {
  if (text.empty()) throw FormatError("the file is empty");
  refuse_deep_nesting(text);
  const Json document = Json::parse(text, nullptr, false);
  if (document.is_discarded()) throw FormatError("the JSON is truncated or malformed");
  ObjectReader reader(document);
  std::string format(json::kReportFormat);
  reader("format", format);
  if (format != json::kReportFormat || !document.contains("schema_version")) {
    throw FormatError("it is not a gpuleak report; `gpuleak report --format json` writes one");
  }
  int version = 0;
  reader.required("schema_version", version);
  if (version != json::kReportVersion) {
    throw FormatError(fmt::format(
        "the report has schema version {}, and this gpuleak reads version {}; use the gpuleak that wrote it", version,
        json::kReportVersion));
  }
  Report report;
  json::fields(reader, report);
  check_process_references(report);
  bool complete = true;
  reader("complete", complete);
  if (!complete && report.complete())
    report.problems.push_back({Cause::incomplete_record, "the saved report is marked incomplete"});
  return report;
}

}  // namespace gpuleak::report
