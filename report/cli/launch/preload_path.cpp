#include "report/cli/launch/preload_path.h"

#include <fmt/core.h>

#include "report/format/input_error.h"
#include "report/format/variables.h"
#include "report/system/files.h"

namespace gpuleak::cli {

namespace fs = std::filesystem;

fs::path find_preload() {
  std::error_code ignored;
  if (const std::string chosen = report::environment_variable(variable::kLibrary.name); !chosen.empty()) {
    if (!fs::is_regular_file(chosen, ignored))
      throw report::InputError(fmt::format("GPULEAK_LIBRARY names {}, which is no file; correct or unset it", chosen));
    return fs::absolute(chosen).lexically_normal();
  }
  const fs::path home = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  const fs::path prefix = home.parent_path();
  const fs::path configured = GPULEAK_LIBDIR;
  const fs::path moved = home / configured.lexically_relative(GPULEAK_BINDIR);
  for (const fs::path& folder : {prefix / "interpose", moved, prefix / "lib", prefix / "lib64", home}) {
    for (const char* name : {"libgpuleak.so", "gpuleak/libgpuleak.so"}) {
      if (fs::is_regular_file(folder / name, ignored)) return (folder / name).lexically_normal();
    }
  }
  throw report::InputError(fmt::format(
      "libgpuleak.so is not beside this gpuleak, in {} or {}; build or install it, or name it in GPULEAK_LIBRARY",
      (prefix / "interpose").string(), moved.lexically_normal().string()));
}

}  // namespace gpuleak::cli
