// Which formats go where.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "report/output/common/renderer.h"

namespace gpuleak::cli {

struct Output {
  std::string format;
  std::string file;                    // empty for the standard stream
  bool has_unknown_extension = false;  // and no --format, so that it is text
};

// One --format or -o.
struct OutputFlag {
  bool is_format = false;
  std::string value;
};

struct OutputFlags {
  std::vector<OutputFlag> in_order;
  std::optional<std::string> suppressions;  // the value of --gen-suppressions
};

// Pairs each format with the -o beside it. A file without a format goes by its extension. Throws InputError.
std::vector<Output> pair_outputs(const std::vector<OutputFlag>& flags);
// The same with --gen-suppressions, which takes a lone -o as its file if it names none. It refuses a file that
// the rules would damage.
std::vector<Output> outputs_for(const OutputFlags& flags);

enum class Colour : uint8_t { automatic, always, never };
bool uses_colour(Colour choice, int descriptor);

struct Presentation {
  std::vector<Output> outputs;
  report::RenderOptions options;
  Colour colour = Colour::automatic;
  bool beside_program = false;  // stdout is the program's, so the text goes to stderr, whatever else is written
};

// Also says on stderr why the status is not 0, if nothing there shows it. False if an output could not be written.
bool present(const report::Report& report, const Presentation& presentation);

}  // namespace gpuleak::cli
