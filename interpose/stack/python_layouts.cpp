#include "interpose/stack/python_layouts.h"

#include <charconv>

namespace gpuleak::python {
namespace {

// clang-format off
constexpr Layout layouts[] = {
    {.minor = 9, .runtime_finalizing = 16, .current_frame = 24,
     .frame_previous = 24, .frame_code = 32, .frame_instruction = 104,
     .code_basic_size = 176, .code_first_line = 40, .code_file = 104,
     .code_name = 112, .code_line_table = 120,
     .ascii_header = 48, .compact_header = 72},
    {.minor = 10, .runtime_finalizing = 16, .current_frame = 24,
     .frame_previous = 24, .frame_code = 32, .frame_instruction = 96,
     .code_basic_size = 176, .code_first_line = 40, .code_file = 104,
     .code_name = 112, .code_line_table = 120,
     .ascii_header = 48, .compact_header = 72},
    {.minor = 11, .runtime_finalizing = 24, .thread_cframe = 56, .current_frame = 8,
     .frame_previous = 48, .frame_code = 32, .frame_instruction = 56, .frame_is_entry = 68, .frame_owner = 69,
     .code_basic_size = 184, .code_first_line = 72, .code_file = 112,
     .code_name = 128, .code_line_table = 136, .code_first_traceable = 168,
     .ascii_header = 48, .compact_header = 72},
    {.minor = 12, .runtime_finalizing = 24, .thread_cframe = 56, .current_frame = 0,
     .frame_previous = 8, .frame_code = 0, .frame_instruction = 56, .frame_owner = 70,
     .code_basic_size = 192, .code_first_line = 68, .code_version = 92, .code_file = 112,
     .code_name = 128, .code_line_table = 136, .code_first_traceable = 176,
     .ascii_header = 40, .compact_header = 56},
    {.minor = 13, .current_frame = 72,
     .frame_previous = 8, .frame_code = 0, .frame_instruction = 56, .frame_owner = 70,
     .code_basic_size = 200, .code_first_line = 68, .code_version = 92, .code_file = 112,
     .code_name = 128, .code_line_table = 136, .code_first_traceable = 184,
     .ascii_header = 40, .compact_header = 56},
    {.minor = 14, .current_frame = 72,
     .frame_previous = 8, .frame_code = 0, .frame_instruction = 56, .frame_owner = 74,
     .code_basic_size = 208, .code_first_line = 68, .code_version = 92, .code_file = 112,
     .code_name = 128, .code_line_table = 136, .code_first_traceable = 192,
     .ascii_header = 40, .compact_header = 56},
    {.minor = 15, .current_frame = 72,
     .frame_previous = 8, .frame_code = 0, .frame_instruction = 56, .frame_owner = 74,
     .code_basic_size = 208, .code_first_line = 68, .code_version = 92, .code_file = 112,
     .code_name = 128, .code_line_table = 136, .code_first_traceable = 192,
     .ascii_header = 40, .compact_header = 56},
    {.minor = 13, .free_threaded = true, .current_frame = 72,
     .frame_previous = 8, .frame_code = 0, .frame_instruction = 56, .frame_owner = 70,
     .code_basic_size = 216, .code_first_line = 84, .code_version = 108, .code_file = 128,
     .code_name = 144, .code_line_table = 152, .code_first_traceable = 200,
     .ascii_header = 56, .compact_header = 72},
    {.minor = 14, .free_threaded = true, .current_frame = 72,
     .frame_previous = 8, .frame_code = 0, .frame_instruction = 56, .frame_owner = 78, .frame_copy = 72,
     .code_basic_size = 232, .code_first_line = 84, .code_version = 108, .code_file = 128,
     .code_name = 144, .code_line_table = 152, .code_first_traceable = 208, .code_copies = 224,
     .ascii_header = 56, .compact_header = 72, .string_width_bit = 8},
};
// clang-format on

}  // namespace

const Layout* layout_of(std::string_view version, bool free_threaded) {
  if (sizeof(void*) != 8 || !version.starts_with("3.")) return nullptr;
  // "rc1" marks a release candidate and a bare "+" a build from a maintenance branch.
  if (version.find_first_not_of("0123456789.rc+") != version.npos) return nullptr;
  int minor = 0;
  std::from_chars(version.data() + 2, version.data() + version.size(), minor);
  for (const Layout& layout : layouts) {
    if (layout.minor == minor && layout.free_threaded == free_threaded) return &layout;
  }
  return nullptr;
}

}  // namespace gpuleak::python
