#include "report/cli/launch/scratch_folder.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "report/format/input_error.h"

namespace gpuleak::cli {

ScratchFolder::ScratchFolder(const std::filesystem::path& parent) {
  std::string name = std::filesystem::absolute(parent / ".gpuleak.XXXXXX").lexically_normal();
  if (mkdtemp(name.data()) == nullptr) {
    throw report::InputError(fmt::format("cannot write in {}: {}", parent.string(), std::strerror(errno)));
  }
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path writable_folder() {
  return access(".", W_OK) == 0 ? "." : std::filesystem::temp_directory_path();
}

}  // namespace gpuleak::cli
