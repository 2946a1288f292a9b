// Where CPython keeps what the frame reader needs, in LP64 builds. The numbers are byte offsets, taken from
// each version's headers; a minor version's layout is frozen from its first release candidate on.
#pragma once
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace gpuleak::python {

// A field that a version does not have is 0.
struct Layout {
  int minor = 0;
  bool free_threaded = false;
  uint8_t runtime_finalizing = 0;  // in _PyRuntime; from 3.13 on _Py_DebugOffsets has it instead
  uint8_t thread_cframe = 0;
  uint8_t current_frame = 0;  // in the _PyCFrame if there is one, else in the PyThreadState

  // PyFrameObject, or from 3.11 on _PyInterpreterFrame.
  uint8_t frame_previous = 0;
  uint8_t frame_code = 0;
  uint8_t frame_instruction = 0;  // f_lasti, prev_instr or instr_ptr
  uint8_t frame_is_entry = 0;
  uint8_t frame_owner = 0;
  uint8_t frame_copy = 0;  // tlbc_index: which thread's copy of the bytecode it runs

  // PyCodeObject.
  uint8_t code_basic_size = 0;  // from 3.11 on, the bytecode follows here
  uint8_t code_first_line = 0;
  uint8_t code_version = 0;
  uint8_t code_file = 0;
  uint8_t code_name = 0;  // co_qualname from 3.11 on
  uint8_t code_line_table = 0;
  uint8_t code_first_traceable = 0;
  uint8_t code_copies = 0;  // co_tlbc

  uint8_t ascii_header = 0;      // sizeof(PyASCIIObject)
  uint8_t compact_header = 0;    // sizeof(PyCompactUnicodeObject)
  uint8_t string_width_bit = 2;  // in PyASCIIObject::state, where `compact` follows its three bits

  size_t object_head() const { return free_threaded ? 32 : 16; }
  size_t object_type() const { return object_head() - 8; }       // PyObject::ob_type
  size_t object_length() const { return object_head(); }         // PyVarObject::ob_size, and PyASCIIObject::length
  size_t type_basic_size() const { return object_head() + 16; }  // PyTypeObject::tp_basicsize
};

// `version` is as in "3.12.3". Null for other versions, alphas, betas and forks.
const Layout* layout_of(std::string_view version, bool free_threaded);

inline const char* at(const void* object, size_t offset) { return static_cast<const char*>(object) + offset; }

template <class T = const void*>
T field(const void* object, size_t offset) {
  T value;
  std::memcpy(&value, at(object, offset), sizeof value);
  return value;
}

}  // namespace gpuleak::python
