// A thread's frames change only while that thread runs Python, and they keep their code objects alive. So it can read
// them without the GIL. The one exception is shutdown, when the finalizing thread frees the states of all others.
#include "interpose/stack/python_frames.h"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <type_traits>

#include "interpose/stack/python_layouts.h"
#include "interpose/stack/python_lines.h"
#include "interpose/stack/python_strings.h"

namespace gpuleak::python {
namespace {

static_assert(std::has_unique_object_representations_v<RawFrame>);

constexpr uint32_t not_started = UINT32_MAX;  // as RawFrame::instruction
constexpr ptrdiff_t code_unit = 2;
constexpr uintptr_t code_tag_bits = 3;  // in 3.14's stack references

// _PyInterpreterFrame::owner. From 3.12 on, each native call of the interpreter loop first pushes a shim frame.
constexpr uint8_t owned_by_generator = 1;
constexpr uint8_t first_shim_owner = 3;

// From 3.13 on, _PyRuntime starts with these.
struct DebugOffsets {
  char cookie[8];
  uint64_t version, free_threaded, runtime_size, runtime_finalizing;
};

std::optional<DebugOffsets> debug_offsets(const void* runtime) {
  const auto debug = field<DebugOffsets>(runtime, 0);
  return std::string_view(debug.cookie, sizeof debug.cookie) == "xdebugpy" ? std::optional(debug) : std::nullopt;
}

uint64_t mix(uint64_t hash, uint64_t value) { return (std::rotl(hash, 29) ^ value) * 0x9e3779b97f4a7c15; }

// Generated names tend to differ at their ends.
uint64_t size_and_tail(std::span<const uint8_t> bytes) {
  uint64_t tail = 0;
  if (bytes.size() >= sizeof tail) {
    tail = field<uint64_t>(bytes.data(), bytes.size() - sizeof tail);
  } else {
    for (uint8_t byte : bytes) tail = tail << 8 | byte;
  }
  return mix(bytes.size(), tail);
}

uint64_t fingerprint_of(const Layout& layout, const void* code) {
  const auto file_address = field<uintptr_t>(code, layout.code_file);
  if (layout.code_version) return mix(file_address, field<uint32_t>(code, layout.code_version));
  // The strings of a freed code object are freed with it, and its successor gets their addresses too: sample them.
  uint64_t hash = mix(file_address, field<uint32_t>(code, layout.code_first_line));
  hash = mix(hash, size_and_tail(contents_of_str(layout, field(code, layout.code_file)).bytes));
  hash = mix(hash, size_and_tail(contents_of_str(layout, field(code, layout.code_name)).bytes));
  // The table's start says where the code begins.
  const std::span<const uint8_t> lines = contents_of_bytes(layout, field(code, layout.code_line_table));
  for (const size_t end : {8, 16}) hash = mix(hash, size_and_tail(lines.first(std::min(end, lines.size()))));
  return mix(hash, size_and_tail(lines));
}

const void* code_of(const Layout& layout, const void* frame) {
  return reinterpret_cast<const void*>(field<uintptr_t>(frame, layout.frame_code) & ~code_tag_bits);
}

// Null if it cannot be told. Another thread may replace and free the table of copies, so the kernel reads it.
const char* bytecode_of(const Layout& layout, const void* frame, const void* code) {
  const int32_t copy = layout.frame_copy != 0 ? field<int32_t>(frame, layout.frame_copy) : 0;
  if (copy == 0) return at(code, layout.code_basic_size);
  const auto* place = reinterpret_cast<char** const*>(at(code, layout.code_copies));
  for (;;) {
    char** table = __atomic_load_n(place, __ATOMIC_ACQUIRE);
    char* start = nullptr;
    const iovec into{&start, sizeof start};
    const iovec from{table + 1 + copy, sizeof start};  // after its size
    process_vm_readv(getpid(), &into, 1, &from, 1, 0);
    if (table == __atomic_load_n(place, __ATOMIC_ACQUIRE)) return start;
  }
}

// In code units. Nullopt for a frame that tracebacks leave out too: one in its prologue, or a trampoline.
std::optional<uint32_t> instruction_of(const Layout& layout, const void* frame, const void* code) {
  if (layout.minor < 11) {
    const auto last = field<int32_t>(frame, layout.frame_instruction);
    if (last < 0) return not_started;
    return layout.minor == 9 ? last / code_unit : last;
  }
  const char* bytecode = bytecode_of(layout, frame, code);
  if (bytecode == nullptr) return not_started;
  const ptrdiff_t index = (field<const char*>(frame, layout.frame_instruction) - bytecode) / code_unit;
  if (index < field<int32_t>(code, layout.code_first_traceable) &&
      field<uint8_t>(frame, layout.frame_owner) != owned_by_generator) {
    return std::nullopt;
  }
  return index < 0 ? not_started : static_cast<uint32_t>(index);
}

}  // namespace

std::optional<Interpreter> Interpreter::find(const std::function<void*(const char*)>& find_symbol) {
  const auto get_version = reinterpret_cast<const char* (*)()>(find_symbol("Py_GetVersion"));
  if (!get_version) return std::nullopt;

  Interpreter python;
  const std::string_view banner = get_version();  // allowed before initialization
  banner.substr(0, banner.find(' ')).copy(python.version_, sizeof python.version_ - 1);
  python.this_thread_state_ = reinterpret_cast<const void* (*)()>(find_symbol("PyGILState_GetThisThreadState"));
  python.code_type_ = find_symbol("PyCode_Type");
  const void* runtime = find_symbol("_PyRuntime");
  if (!runtime || !python.this_thread_state_ || !python.code_type_) return python;
  const std::optional<DebugOffsets> debug = debug_offsets(runtime);
  python.free_threaded_ = debug && debug->free_threaded != 0;
  const Layout* layout = layout_of(python.version_, python.free_threaded_);
  // This also fails where objects have a larger header, as in Py_TRACE_REFS builds.
  if (!layout || field<size_t>(python.code_type_, layout->type_basic_size()) != layout->code_basic_size) return python;

  const size_t finalizing = debug ? debug->runtime_finalizing : layout->runtime_finalizing;
  if (finalizing == 0) return python;
  python.finalizing_thread_state_ = reinterpret_cast<const void* const*>(at(runtime, finalizing));
  python.layout_ = layout;
  return python;
}

std::string Interpreter::version() const { return std::string(version_) + (free_threaded_ ? " (free-threaded)" : ""); }

bool Interpreter::is_freed_by_shutdown(const void* thread_state) const {
  const void* finalizing = __atomic_load_n(finalizing_thread_state_, __ATOMIC_ACQUIRE);
  return finalizing && finalizing != thread_state;
}

const void* Interpreter::innermost_frame() const {
  // Null before initialization, after finalization, and on a thread that Python does not know.
  const void* state = this_thread_state_();
  if (!state || is_freed_by_shutdown(state)) return nullptr;
  const void* link = field(state, layout_->thread_cframe ? layout_->thread_cframe : layout_->current_frame);
  // Shutdown may have begun since the check, and then `link` is garbage. If it begins later, it leaves the frames be.
  std::atomic_thread_fence(std::memory_order_acquire);
  if (!link || is_freed_by_shutdown(state)) return nullptr;
  return layout_->thread_cframe ? field(link, layout_->current_frame) : link;
}

size_t Interpreter::walk(std::span<RawFrame> out) const noexcept {
  if (!layout_) return 0;
  const Layout& layout = *layout_;
  size_t count = 0;
  for (const void* frame = innermost_frame(); frame; frame = field(frame, layout.frame_previous)) {
    if (layout.minor >= 12 && field<uint8_t>(frame, layout.frame_owner) >= first_shim_owner) {
      if (count > 0) out[count - 1].entry = true;
      continue;
    }
    const void* code = code_of(layout, frame);
    if (!code || field(code, layout.object_type()) != code_type_) continue;
    const auto instruction = instruction_of(layout, frame, code);
    if (!instruction) continue;
    if (count == out.size()) break;  // only now, so that the last frame's shim has been seen
    const bool entry = layout.frame_is_entry ? field<uint8_t>(frame, layout.frame_is_entry) : layout.minor < 11;
    out[count++] = {code, *instruction, entry, fingerprint_of(layout, code)};
  }
  return count;
}

Glance Interpreter::glance(std::span<const void*> codes, FrameTrail& trail) const noexcept {
  if (!layout_) return {};
  const Layout& layout = *layout_;
  // In registers, since the stores below could alias the layout.
  const size_t previous = layout.frame_previous;
  const size_t code_field = layout.frame_code;
  const size_t instruction = layout.frame_instruction;
  const size_t owner = layout.minor >= 12 ? layout.frame_owner : 0;
  const uint64_t instruction_bits = layout.minor < 11 ? UINT32_MAX : UINT64_MAX;
  for (const void* frame : std::span(trail.frames).first(trail.count)) {
    __builtin_prefetch(frame);
    __builtin_prefetch(at(frame, std::max(instruction, owner)));
  }
  size_t depth = 0;
  Glance seen;
  for (const void* frame = innermost_frame(); frame && seen.count < codes.size(); frame = field(frame, previous)) {
    if (depth < trail.frames.size()) trail.frames[depth++] = frame;
    if (owner != 0 && field<uint8_t>(frame, owner) >= first_shim_owner) continue;
    const uintptr_t code = field<uintptr_t>(frame, code_field) & ~code_tag_bits;
    codes[seen.count++] = reinterpret_cast<const void*>(code);
    seen.digest = mix(seen.digest, std::rotl(code, 24) + (field<uint64_t>(frame, instruction) & instruction_bits));
  }
  trail.count = depth;
  return seen;
}

uint64_t Interpreter::fingerprint(const void* code) const {
  return code && field(code, layout_->object_type()) == code_type_ ? fingerprint_of(*layout_, code) : 0;
}

bool Interpreter::is_installed(const void* code) const {
  if (fingerprint(code) == 0 || is_ending()) return false;
  const std::span<const uint8_t> file = contents_of_str(*layout_, field(code, layout_->code_file)).bytes;
  return std::string_view(reinterpret_cast<const char*>(file.data()), file.size()).find("-packages/") !=
         std::string_view::npos;
}

record::PythonFrame Interpreter::describe(const RawFrame& frame) const {
  // The end of a shutdown frees interned strings, whoever still refers to them.
  if (!layout_ || !innermost_frame()) return {"<unknown>", "<unknown>", 0, frame.entry != 0};
  const Layout& layout = *layout_;
  const auto first_line = field<uint32_t>(frame.code, layout.code_first_line);
  const auto table = contents_of_bytes(layout, field(frame.code, layout.code_line_table));
  return {
      .file = to_utf8(contents_of_str(layout, field(frame.code, layout.code_file))),
      .function = to_utf8(contents_of_str(layout, field(frame.code, layout.code_name))),
      .line =
          frame.instruction == not_started ? first_line : line_of(layout.minor, table, first_line, frame.instruction),
      .entry = frame.entry != 0,
  };
}

}  // namespace gpuleak::python
