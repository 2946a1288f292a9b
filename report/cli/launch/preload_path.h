// Where libgpuleak.so is.
#pragma once
#include <filesystem>

namespace gpuleak::cli {

// $GPULEAK_LIBRARY, or else relative to this executable: ../interpose in a build tree; the configured library folder,
// ../lib or ../lib64 under a prefix, each also with gpuleak/ below it; or beside it. Throws InputError.
std::filesystem::path find_preload();

}  // namespace gpuleak::cli
