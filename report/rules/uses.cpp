#include "report/rules/uses.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/format/text_tools.h"
#include "report/symbolise/names.h"

namespace gpuleak::report {
namespace {

constexpr std::string_view kHandleType = "unsigned long long";  // of CUdeviceptr, and of textures and surfaces

// Empty if the kernel's name does not say.
std::string type_of(const record::Use& use, uint32_t argument) {
  const std::vector<std::string> types = parameter_types(use.kernel);
  return argument != 0 && argument <= types.size() ? types[argument - 1] : "";
}

struct Weight {
  Severity severity = Severity::error;
  std::string why{};
};

// PyTorch's element-wise kernels fill each slot of such an argument with one of their tensors.
bool is_array_of_operands(std::string_view type) {
  return type.starts_with("std::array<char*, ") || type.starts_with("at::detail::Array<char*, ");
}

Weight weigh_kernel_argument(const record::Use& use, Resource resource) {
  const std::string type = type_of(use, use.argument);
  if (use.doubt == Doubt::in_struct && resource == Resource::tensor && is_array_of_operands(type)) return {};
  if (use.doubt == Doubt::in_struct || use.doubt == Doubt::unlearned)
    return {Severity::warning, "the pointer lies in a struct, where it had always been null or live; it may be unused"};
  if (use.doubt == Doubt::range_base && row_of(resource).in_pool)
    return {Severity::note, "the pointer is also the base of its pool, which a kernel may be given for other pieces"};
  if (use.doubt == Doubt::range_base)
    return {Severity::note, "the pointer is also the base of a reserved range, of which other parts are still mapped"};
  if (use.doubt == Doubt::range_end && type == type_of(use, use.begin))
    return {Severity::note,
            fmt::format("the pointer may only be the end of the range that argument {} begins", use.begin)};
  if (type.empty() && use.doubt == Doubt::number)
    return {Severity::note, "the argument's type is not known, so it may be an ordinary number"};
  if (type.empty() && use.kernel.starts_with("_Z"))
    return {Severity::warning, "the argument's type cannot be read from the kernel's name, so it may be no pointer"};
  if (!type.empty() && type != kHandleType && !type.ends_with('*') && !type.ends_with('&'))
    return {Severity::note, fmt::format("the argument's type is {}, so it may be no pointer", type)};
  return {};
}

std::string describe_use(const record::Use& use, const ProcessView& view, bool by_replay) {
  const std::string argument = use.argument != 0 ? fmt::format(", as argument {},", use.argument) : "";
  if (use.work == WorkKind::allocation) return "it was allocated in " + describe_stream(use.stream, view);
  return fmt::format("{} to {}{} in {}", by_replay ? "the graph gives it" : "it was given", describe_work(use),
                     argument, describe_stream(use.stream, view));
}

void explain_reuse(const record::Use& use, const ProcessView& view, Observation& violation) {
  const std::string user = describe_stream(use.stream, view);
  violation.notes.push_back(
      fmt::format("its pool handed the memory out again, to work in {}, which had not waited for that one",
                  describe_stream(use.releasing, view)));
  violation.help =
      violation.resource == Resource::tensor
          ? fmt::format("call record_stream on it with {}, or wait for that stream before it is freed", user)
          : fmt::format("free it in {}, or wait for that stream before it is freed", user);
}

void explain_missing_wait(const record::Use& use, const ProcessView& view, Observation& violation) {
  const std::string call = violation.offending->trace->call;
  const std::string user = describe_stream(use.stream, view);
  const bool by_driver = !call.starts_with("cuda");
  const std::string_view api = by_driver ? "cu" : "cuda";
  std::string remedy;
  if (use.releasing.kind == StreamKind::none) {
    violation.notes.push_back(fmt::format("{} does not wait, and the host had not waited for that stream", call));
    remedy = fmt::format("before {}, call {}StreamSynchronize on {}", call, api, user);
  } else {
    violation.notes.push_back(
        fmt::format("it was freed in {}, which had not waited for that one", describe_stream(use.releasing, view)));
    remedy = fmt::format("before {0}, call {1}EventRecord in {2} and {1}StreamWaitEvent in the freeing stream", call,
                         api, user);
  }
  violation.help = violation.owner == kApplication
                       ? std::move(remedy)
                       : fmt::format("keep it until {} has been waited for, or tell {} that it is used there", user,
                                     violation.owner);
}

void add_doubt(Observation& violation, Weight weight) {
  violation.severity = std::max(violation.severity, weight.severity);
  if (!weight.why.empty()) violation.notes.push_back(std::move(weight.why));
}

}  // namespace

bool may_be_use(const record::Use& use) {
  if (use.doubt != Doubt::number) return true;
  const std::string type = type_of(use, use.argument);
  return type.empty() || type == kHandleType;
}

void explain_use(const record::Use& use, const ProcessView& view, Observation& violation) {
  if (violation.kind == Kind::changed_in_flight)
    return violation.notes.push_back("the copy was queued in " + describe_stream(use.stream, view));
  const bool by_replay = violation.offending->hooked.starts_with("cuGraphLaunch");
  violation.notes.push_back(describe_use(use, view, by_replay));
  if (violation.kind == Kind::freed_in_flight) {
    (row_of(violation.resource).in_pool ? explain_reuse : explain_missing_wait)(use, view, violation);
    if (use.finished)
      add_doubt(violation,
                {Severity::warning, "that work had finished this time, but no call of CUDA made sure of it"});
  } else if (by_replay && violation.help.empty()) {
    violation.help = "keep it for as long as the graph is launched, or else update the graph or capture it again";
  }
  if (use.doubt == Doubt::reuse_in_struct) {
    add_doubt(violation, {Severity::warning, "the later work's pointer lies in a struct, so it may be unused"});
  } else if (use.work == WorkKind::kernel) {
    add_doubt(violation, weigh_kernel_argument(use, violation.resource));
  }
}

std::string describe_work(const record::Use& use) {
  if (use.work != WorkKind::kernel) return "a " + std::string(name_of(use.work));
  return use.kernel.empty() ? "a kernel" : "kernel " + readable_name(use.kernel);
}

std::string describe_stream(const record::Stream& stream, const ProcessView& view) {
  if (stream.kind == StreamKind::legacy) return "the default stream";
  if (stream.kind == StreamKind::per_thread) return "a thread's own default stream";
  const std::string site = at_site_of(view.origin(stream.created));
  return site.empty() ? "a stream of unknown origin" : "the stream created" + site;
}

std::string at_site_of(const Origin* origin) {
  const Frame* site = origin != nullptr ? origin->trace->site_frame() : nullptr;
  if (site == nullptr) return origin != nullptr && origin->library != nullptr ? " by " + origin->library->name : "";
  if (!site->file.empty()) return fmt::format(" at {}:{}", file_name(site->file), site->line);
  return fmt::format(" at {}+{:#x}", file_name(site->module), site->offset);
}

}  // namespace gpuleak::report
