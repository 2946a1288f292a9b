// Sizes, amounts and places as people read them. Only terminal_safe escapes anything.
#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "report/analyse/report.h"

namespace gpuleak::report {

// "512 B", "5.9 KiB", "64 MiB"
std::string format_bytes(uint64_t bytes);
// "250 ms", "3.2 s", "5 min", "2.5 h"
std::string format_duration(double seconds);
// "1 error", "1,200 errors", "2 processes"
std::string format_count(uint64_t count, std::string_view noun);
// "pinned memory", "IPC mapping"
std::string resource_noun(Resource resource);
// "2.0 MiB of device memory", "2.0 MiB of device memory in 4 allocations", "3 streams", "1 array (4.0 KiB)"
std::string format_amount(Resource resource, const Usage& usage);
// "100 MiB/s (100 a second)", "12 a second"
std::string format_rate(const Growth& growth);
// "a", "a and b", "a, b and c"
std::string format_list(const std::vector<std::string>& items);

// Unchanged unless it lies under `root`.
std::string relative_path(std::string_view path, std::string_view root);
// "src/a.cpp:41", or "app+0x1a2b" without a line
std::string format_place(const Frame& frame, std::string_view root);
// The place, and " in f()" where the function is known
std::string format_frame(const Frame& frame, std::string_view root);

// As it would be typed into a shell.
std::string format_command(const std::vector<std::string>& command);
// "rank 3", or "app (pid 412)"
std::string format_process(const Process& process);
// "exited with status 3", "was killed by SIGSEGV"; empty if neither is known
std::string format_ending(const Ending& ending);

// Valid UTF-8 on one line: control characters, direction overrides and stray bytes become \x1b or \u202e.
std::string terminal_safe(std::string_view text);

}  // namespace gpuleak::report
