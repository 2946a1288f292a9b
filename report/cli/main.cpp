#include <algorithm>

#include "report/cli/arguments/parser.h"
#include "report/cli/commands/commands.h"
#include "report/cli/io/message.h"

int main(int argc, char** argv) {
  using namespace gpuleak;
  try {
    const cli::Request request = cli::parse_command_line(cli::all_commands(), {argv + std::min(argc, 1), argv + argc});
    return request.command != nullptr ? request.command->execute(request) : request.status;
  } catch (const cli::LaunchError& error) {
    cli::print_message(error.what());
    return error.status;
  } catch (const std::exception& error) {
    cli::print_message(error.what());
    return report::kStatusNoVerdict;
  }
}
