// Every output format. The command line, the man page and the docs list them from here.
#pragma once
#include <span>
#include <string_view>

#include "report/output/common/renderer.h"

namespace gpuleak::report {

struct OutputFormat {
  std::string_view name;
  std::string_view extension;  // picks it where -o has no --format; may be empty
  std::string_view purpose;
  Renderer* render;
  bool for_log = false;  // such formats may follow each other on one stream
};

std::span<const OutputFormat> output_formats();

// The name must be one of the above.
const OutputFormat& output_format(std::string_view name);

// By its extension; null if no format has that.
const OutputFormat* format_for_file(std::string_view file);

}  // namespace gpuleak::report
