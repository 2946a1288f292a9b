#include <algorithm>
#include <csignal>
#include <new>

#include "report/cli/arguments/parser.h"
#include "report/cli/commands/commands.h"
#include "report/cli/io/message.h"
#include "report/system/memory.h"

namespace {

// `gpuleak run ... | head` must still write its files and give its status. The user's program would inherit an ignored
// signal, but exec resets a handler.
void survive_closed_pipes() {
  struct sigaction action {};
  if (sigaction(SIGPIPE, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) return;
  action.sa_handler = [](int /*signal*/) {};
  action.sa_flags = SA_RESTART;
  sigaction(SIGPIPE, &action, nullptr);
}

}  // namespace

int main(int argc, char** argv) {
  using namespace gpuleak;
  report::exit_when_out_of_memory(report::kStatusNoVerdict);
  survive_closed_pipes();
  try {
    const cli::Request request = cli::parse_command_line(cli::all_commands(), {argv + std::min(argc, 1), argv + argc});
    return request.command != nullptr ? request.command->execute(request) : request.status;
  } catch (const cli::LaunchError& error) {
    cli::print_message(error.what());
    return error.status;
  } catch (const std::bad_alloc&) {
    report::out_of_memory();
  } catch (const std::exception& error) {
    cli::print_message(error.what());
    return report::kStatusNoVerdict;
  }
}
