#include "interpose/stack/stack_depot.h"

#include <algorithm>

#include "interpose/stack/unwinder.h"

namespace gpuleak::stack {
namespace {

constexpr size_t kMostPythonDigests = 1 << 16;  // code made by exec has a new digest each time
constexpr size_t kMostDisplaced = 1024;

bool is_cell(std::string_view file) {
  return file.starts_with("<ipython-input-") || file.find("/ipykernel_") != std::string_view::npos;
}

}  // namespace

Id StackDepot::capture(Workspace& workspace, Id call, Id lent_frames) {
  if (const uint64_t unloads = unloads_.load(std::memory_order_relaxed); unloads != workspace.unloads_seen) {
    workspace.memo.clear();
    workspace.python_memo.reset();
    workspace.unloads_seen = unloads;
  }
  const void* frame = __builtin_frame_address(0);
  const python::Interpreter* interpreter = python_.interpreter();
  if (interpreter != nullptr) {
    Id stack = capture_with_python(workspace, call, lent_frames, frame, *interpreter);
    asm volatile("" : "+r"(stack));  // no tail call, since `frame` must stay
    return stack;
  }
  if (StackMemo::Entry* known = workspace.memo.recall(frame)) [[likely]] {
    if (known->call != call) [[unlikely]] {
      known->stack = join(workspace, call, known->frames, 0);
      known->call = call;
    }
    return known->stack;
  }
  const Id native = unwind_and_remember(workspace, frame);
  // The interpreter may have been found only now.
  return join(workspace, call, native, python_frames(workspace));
}

Id StackDepot::capture_with_python(Workspace& workspace, Id call, Id lent_frames, const void* frame,
                                   const python::Interpreter& interpreter) {
  constexpr uint64_t kSpread = 0x9e3779b97f4a7c15;
  const python::Glance glance = interpreter.glance(workspace.codes, workspace.trail);
  if (glance.count == 0 && lent_frames == 0) return join(workspace, call, native_frames(workspace, frame), 0);
  const uint64_t position = glance.count != 0 ? glance.digest : lent_frames;
  const PythonMemo::Place place{(position * kSpread + call) * kSpread + reinterpret_cast<uintptr_t>(frame), frame,
                                &interpreter, std::span(workspace.codes).first(glance.count)};
  if (const Id known = workspace.python_memo ? workspace.python_memo->recall(place) : 0) return known;

  const Id native = native_frames(workspace, frame);
  const Id python = capture_python(workspace, interpreter);
  const Id stack = join(workspace, call, native, python != 0 ? python : lent_frames);
  const StackMemo::Entry* pattern = workspace.memo.recall(frame);
  if (pattern == nullptr) return stack;
  if (!workspace.python_memo) workspace.python_memo = std::make_unique<PythonMemo>();
  workspace.python_memo->remember(place, pattern->words, python_.own_code(), stack);
  return stack;
}

inline Id StackDepot::native_frames(Workspace& workspace, const void* frame) {
  const StackMemo::Entry* known = workspace.memo.recall(frame);
  return known != nullptr ? known->frames : unwind_and_remember(workspace, frame);
}

inline Id StackDepot::join(Workspace& workspace, Id call, Id native, Id python) {
  Workspace::Recent& recent = workspace.recent[((call + native * 31 + python * 1021) * 0x9e3779b9U) >> 24];
  if (recent.parts[0] != call || recent.parts[1] != native || recent.parts[2] != python) {
    replace_recent(workspace, recent, {call, native, python});
  }
  return recent.stack;
}

Id StackDepot::python_frames(Workspace& workspace) {
  const python::Interpreter* interpreter = python_.interpreter();
  return interpreter != nullptr ? capture_python(workspace, *interpreter) : 0;
}

Id StackDepot::unwind_and_remember(Workspace& workspace, const void* frame) {
  if (modules_.refresh()) python_.survey();
  const auto addresses = std::span(workspace.addresses).first(unwind(workspace.addresses));
  python_.look_along(addresses);
  const Id native = intern_native(workspace, addresses);
  if (!workspace.memo.worth_a_pattern(native)) return native;
  StackMemo::Pattern pattern = StackMemo::find_pattern(frame, workspace.addresses.size());
  // The pattern comes from another unwinder, and counts only if the two agree.
  if (!pattern.words.empty() && intern_native(workspace, pattern.return_addresses) == native) {
    workspace.memo.remember(frame, native, std::move(pattern.words));
  } else {
    workspace.memo.give_up(native);
  }
  return native;
}

Id StackDepot::intern_native(Workspace& workspace, std::span<void* const> addresses) {
  modules_.translate(addresses, workspace.frames);
  const std::span<const ledger::NativeFrame> frames = workspace.frames;
  const bool truncated = frames.size() > kMostFrames || addresses.size() == workspace.addresses.size();
  return store_.frames(frames.first(std::min(frames.size(), kMostFrames)), truncated);
}

Id StackDepot::capture_python(Workspace& workspace, const python::Interpreter& interpreter) {
  const std::span<const python::RawFrame> raw =
      std::span(workspace.python_frames).first(interpreter.walk(workspace.python_frames));
  if (raw.empty()) return 0;
  const uint64_t digest = std::hash<std::string_view>{}(key_of(raw));
  Workspace::RecentPython& recent = workspace.recent_python[digest % workspace.recent_python.size()];
  if (recent.digest == digest) return recent.frames;
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = python_digests_.find(digest); known != python_digests_.end()) {
      return (recent = {digest, known->second}).frames;
    }
  }
  std::vector<ledger::PythonFrame> frames;
  for (const python::RawFrame& position : raw) {
    const record::PythonFrame frame = interpreter.describe(position);
    workspace.met_cell |= is_cell(frame.file) && ledger_.known_text(frame.file) == 0;
    frames.push_back({ledger_.text(frame.file), ledger_.text(frame.function), frame.line, frame.entry});
  }
  recent = {digest, store_.frames(frames, raw.size() == kMostFrames)};
  const std::lock_guard lock(mutex_);
  if (python_digests_.size() >= kMostPythonDigests) python_digests_.clear();
  python_digests_.emplace(digest, recent.frames);
  return recent.frames;
}

void StackDepot::replace_recent(Workspace& workspace, Workspace::Recent& recent, const StackStore::Parts& parts) {
  if (workspace.displaced.size() >= kMostDisplaced) workspace.displaced.clear();
  if (recent.stack != 0) workspace.displaced.try_emplace(recent.parts, recent.stack);
  const auto known = workspace.displaced.find(parts);
  recent = {parts, known != workspace.displaced.end() ? known->second : store_.stack(parts)};
}

}  // namespace gpuleak::stack
