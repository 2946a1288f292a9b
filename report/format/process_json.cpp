#include "report/format/process_json.h"

#include <nlohmann/json.hpp>

namespace gpuleak::record {
namespace {

using Json = nlohmann::json;

// Each type lists its fields once, for both directions. The first argument is a Writer or a Reader.
#define GPULEAK_FIELD(name) io(#name, value.name);
#define GPULEAK_FIELDS(Type, ...)                           \
  template <class Io, class Value>                          \
  requires std::is_same_v<std::remove_const_t<Value>, Type> \
  void fields(Io& io, Value& value) { NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(GPULEAK_FIELD, __VA_ARGS__)) }

GPULEAK_FIELDS(Module, path, build_id)
GPULEAK_FIELDS(PythonFrame, file, function, line, entry)
GPULEAK_FIELDS(Stack, call, frames, python, truncated)
GPULEAK_FIELDS(Holding, stack, resource, device, count, bytes, inner_count, name, kept, thread, context, address, time)
GPULEAK_FIELDS(Incident, kind, resource, device, count, bytes, offending, acquired, released, result, name, thread,
               address, time)
GPULEAK_FIELDS(Series, interval, samples, last)
GPULEAK_FIELDS(Site, stack, resource, device, kept, at_peak, live)
GPULEAK_FIELDS(Peak, resource, usage, time)
GPULEAK_FIELDS(Holder, stack, resource, usage)
GPULEAK_FIELDS(ResourceTotal, resource, usage)
GPULEAK_FIELDS(PoolUsage, reserved, used)
GPULEAK_FIELDS(OutOfMemory, stack, resource, device, count, recovered, request, gpu_free, gpu_total, driver_pool,
               tensor_pool, holders, totals, thread, time)
GPULEAK_FIELDS(Device, ordinal, uuid, name, total_bytes, used, opened, driver_used)
GPULEAK_FIELDS(IpcSpan, exported, resource, handle, bytes, acquired, released, begin, end)
GPULEAK_FIELDS(CallUnderWay, thread, call, stack)
GPULEAK_FIELDS(Identity, host, boot_id, pid, start_ticks, command, directory, rank, ranks, job, run_id)
GPULEAK_FIELDS(Process, identity, complete, incomplete_cause, state, exit_status, signal, forked, start_time,
               start_unix_time, end_time, driver_version, unwinder, python_unsupported, tensors_tracked,
               late_calls_unseen, modules, stacks, devices, holdings, incidents, sites, peaks, out_of_memory, ipc,
               ipc_dropped, under_way)

template <class Value>
constexpr bool kIsVector = false;
template <class Item>
constexpr bool kIsVector<std::vector<Item>> = true;
template <class Value>
constexpr bool kIsOptional = false;
template <class Item>
constexpr bool kIsOptional<std::optional<Item>> = true;

// Streams the text, since a tree of a large record would cost the exiting program several times its size.
class Writer {
 public:
  template <class Value>
  std::string document(std::string_view format, const Value& value) && {
    text_ = '{';
    (*this)("format", std::string(format));
    (*this)("schema_version", kSchemaVersion);
    fields(*this, value);
    close('}');
    text_ += '\n';
    return std::move(text_);
  }

  template <class Value>
  void operator()(const char* key, const Value& value) {
    text_.append("\"").append(key).append("\":");
    write(value);
    text_ += ',';
  }

 private:
  void close(char bracket) {
    if (text_.back() == ',') text_.pop_back();
    text_ += bracket;
  }

  template <class First, class Second>
  void write_pair(First first, Second second) {
    text_.append("[").append(std::to_string(first)).append(",").append(std::to_string(second)).append("]");
  }

  template <class Value>
  void write(const Value& value) {
    if constexpr (std::is_same_v<Value, bool>) {
      text_ += value ? "true" : "false";
    } else if constexpr (std::is_integral_v<Value>) {
      text_ += std::to_string(value);
    } else if constexpr (std::is_same_v<Value, std::string>) {
      text_ += Json(value).dump(-1, ' ', false, Json::error_handler_t::replace);
    } else if constexpr (NamedEnum<Value>) {
      write(std::string(name_of(value)));
    } else if constexpr (std::is_same_v<Value, Frame>) {
      write_pair(value.module, value.address);
    } else if constexpr (std::is_same_v<Value, Usage>) {
      write_pair(value.count, value.bytes);
    } else if constexpr (kIsOptional<Value>) {
      value ? write(*value) : void(text_ += "null");
    } else if constexpr (kIsVector<Value>) {
      text_ += '[';
      for (const auto& item : value) {
        write(item);
        text_ += ',';
      }
      close(']');
    } else {
      text_ += '{';
      fields(*this, value);
      close('}');
    }
  }

  std::string text_;
};

class Reader {
 public:
  explicit Reader(const Json& object) : object_(object) {}

  template <class Value>
  void operator()(const char* key, Value& value) {
    const auto found = object_.find(key);
    if (found == object_.end()) throw FormatError(std::string("the field \"") + key + "\" is missing");
    read(*found, key, value);
  }

 private:
  static void require(bool valid, const char* key) {
    if (!valid) throw FormatError(std::string("the field \"") + key + "\" has a value that is not allowed");
  }

  template <class First, class Second>
  static void read_pair(const Json& json, const char* key, First& first, Second& second) {
    require(json.is_array() && json.size() == 2, key);
    read(json[0], key, first);
    read(json[1], key, second);
  }

  template <class Value>
  static void read(const Json& json, const char* key, Value& value) {
    if constexpr (std::is_same_v<Value, bool>) {
      require(json.is_boolean(), key);
      value = json.get<bool>();
    } else if constexpr (std::is_integral_v<Value>) {
      require(json.is_number_unsigned() ? std::in_range<Value>(json.get<uint64_t>())
                                        : json.is_number_integer() && std::in_range<Value>(json.get<int64_t>()),
              key);
      value = json.get<Value>();
    } else if constexpr (std::is_same_v<Value, std::string>) {
      require(json.is_string(), key);
      value = json.get_ref<const std::string&>();
    } else if constexpr (NamedEnum<Value>) {
      const auto known = json.is_string() ? from_name<Value>(json.get_ref<const std::string&>()) : std::nullopt;
      require(known.has_value(), key);
      value = *known;
    } else if constexpr (std::is_same_v<Value, Frame>) {
      read_pair(json, key, value.module, value.address);
    } else if constexpr (std::is_same_v<Value, Usage>) {
      read_pair(json, key, value.count, value.bytes);
    } else if constexpr (kIsOptional<Value>) {
      if (!json.is_null()) read(json, key, value.emplace());
    } else if constexpr (kIsVector<Value>) {
      require(json.is_array(), key);
      value.reserve(json.size());
      for (const Json& item : json) read(item, key, value.emplace_back());
    } else {
      require(json.is_object(), key);
      Reader inner(json);
      fields(inner, value);
    }
  }

  const Json& object_;
};

void limit_depth(std::string_view text) {
  constexpr int kMaxDepth = 32;
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quoted && c == '\\') ++i;
    if (c == '"') quoted = !quoted;
    if (quoted) continue;
    if (c == ']' || c == '}') --depth;
    if ((c == '[' || c == '{') && ++depth > kMaxDepth) throw FormatError("the JSON is nested more than 32 deep");
  }
}

template <class Value>
Value parse_document(std::string_view text, std::string_view format) {
  if (text.empty()) throw FormatError("the file is empty");
  limit_depth(text);
  const Json json = Json::parse(text, nullptr, false);
  if (json.is_discarded()) throw FormatError("the JSON is truncated or malformed");
  const auto found = json.find("format");
  if (found == json.end() || *found != format) throw FormatError("it is not a " + std::string(format) + " file");
  Reader reader(json);
  int version = 0;
  reader("schema_version", version);
  if (version != kSchemaVersion) {
    throw FormatError("it has schema version " + std::to_string(version) + ", and this gpuleak reads version " +
                      std::to_string(kSchemaVersion) + "; use the gpuleak that wrote it");
  }
  Value value;
  fields(reader, value);
  return value;
}

void check_references(const Process& process) {
  const auto check = [&](std::optional<StackIndex> stack) {
    if (stack && *stack >= process.stacks.size()) throw FormatError("an entry refers to a stack that is not there");
  };
  const auto check_series = [](const Series& series) {
    if (series.interval == 0 && !series.samples.empty()) throw FormatError("a series has samples but no interval");
  };
  for (const Stack& stack : process.stacks) {
    for (const Frame& frame : stack.frames) {
      if (frame.module < -1 || frame.module >= std::ssize(process.modules)) {
        throw FormatError("a frame refers to a module that is not there");
      }
    }
  }
  for (const Device& device : process.devices) {
    check(device.opened);
    check_series(device.driver_used);
  }
  for (const Site& site : process.sites) {
    check(site.stack);
    check_series(site.live);
  }
  for (const Holding& holding : process.holdings) check(holding.stack);
  for (const Incident& incident : process.incidents) {
    for (const auto& stack : {incident.offending, incident.acquired, incident.released}) check(stack);
  }
  for (const OutOfMemory& failure : process.out_of_memory) {
    check(failure.stack);
    for (const Holder& holder : failure.holders) check(holder.stack);
  }
  for (const IpcSpan& span : process.ipc) {
    check(span.acquired);
    check(span.released);
  }
  for (const CallUnderWay& call : process.under_way) check(call.stack);
}

}  // namespace

std::string to_json_text(const Process& process) { return Writer().document(kProcessFormat, process); }

std::string marker_text(const Identity& identity) { return Writer().document(kMarkerFormat, identity); }

Process parse_process(std::string_view text) {
  auto process = parse_document<Process>(text, kProcessFormat);
  check_references(process);
  return process;
}

Identity parse_marker(std::string_view text) { return parse_document<Identity>(text, kMarkerFormat); }

}  // namespace gpuleak::record
