// Amounts, places and processes as people read them. Nothing here escapes anything.
#pragma once
#include <string>
#include <string_view>

#include "report/model/report.h"

namespace gpuleak::report {

// "2.0 MiB of device memory", "2.0 MiB of device memory in 4 allocations", "3 streams", "1 array (4.0 KiB)"
std::string format_amount(Resource resource, const Usage& usage);
// "100 MiB/s (100 a second)", "12 a second"
std::string format_rate(const Growth& growth);

// "src/a.cpp:41", or "app+0x1a2b" without a line
std::string format_place(const Frame& frame, std::string_view root);
// The place, and " in f()" where the function is known
std::string format_frame(const Frame& frame, std::string_view root);

// "test Grid.Grows/2 (GetParam() = 64)", "5 tests: A, B, C and 2 more"
std::string format_tests(const std::vector<TestShare>& tests);

// "rank 3", or "app (pid 412)"
std::string format_process(const Process& process);
// "exited with status 3", "was killed by SIGSEGV"; empty if neither is known
std::string format_ending(const Ending& ending);

}  // namespace gpuleak::report
