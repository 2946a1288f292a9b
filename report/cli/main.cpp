// The command line.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <optional>

#include "report/cli/commands.h"
#include "report/cli/doctor.h"
#include "report/cli/message.h"
#include "report/cli/sanitizer.h"
#include "report/format/input_error.h"

namespace gpuleak::cli {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kStatuses = R"(Exit status:
   0  no finding at or above --fail-on
  23  findings
   2  bad usage, or evidence that is missing, unreadable or incomplete
  `run` returns the program's own status when that is not 0.)";

constexpr const char* kExamples = R"(Examples:
  gpuleak run -- ./app                     run a program and report
  gpuleak run -- mpirun -n 4 ./app         the same for every rank, merged
  LD_PRELOAD=libgpuleak.so ./app           record now...
  gpuleak report                           ...and read the newest run here
  gpuleak report -o r.html -o r.sarif      write several formats

Compile with -g to get lines. `gpuleak SUBCOMMAND --help` lists its options.

)";

// The names are in the order of the enumerators.
template <class Enum>
void add_choice(CLI::App& app, const std::string& flag, Enum& target, const Words& names, const std::string& help) {
  const auto store = [&target, names](const std::string& name) {
    target = static_cast<Enum>(std::ranges::find(names, name) - names.begin());
  };
  app.add_option_function<std::string>(flag, store, help)
      ->check(CLI::IsMember(names).description(""))
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
      ->type_name(fmt::format("{}", fmt::join(names, "|")));
}

CLI::Option* add_repeatable(CLI::App& app, const std::string& flag, Words& target, const std::string& kind,
                            const std::string& help) {
  return app.add_option(flag, target, help)->allow_extra_args(false)->type_name(kind);
}

class Arguments {
 public:
  Arguments() {
    app_.set_version_flag("--version", "gpuleak " GPULEAK_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer(std::string(kExamples) + kStatuses);
    app_.get_formatter()->column_width(36);
    add_run();
    add_report();
    add_diff();
    add_top();
    doctor_ = app_.add_subcommand(
        "doctor", "Check the driver, the unwinder and the report folder, and prove that interception works");
    doctor_->footer("")->add_flag("--probe", probe_)->group("");
    app_.add_subcommand("memcheck", "Stand in for compute-sanitizer's leak check, as in ctest -T memcheck");
  }

  int execute(Words words) {
    // What follows -- is the program's, and no parser's business.
    Words after_dashes;
    if (const auto dashes = std::ranges::find(words, "--"); !words.empty() && words.front() == "run") {
      after_dashes.assign(dashes, words.end());
      words.erase(dashes, words.end());
    }
    const std::string help =
        words.empty() ||
                app_.get_subcommands([&](const CLI::App* sub) { return sub->check_name(words.front()); }).empty()
            ? "gpuleak --help"
            : "gpuleak " + words.front() + " --help";
    try {
      app_.parse(Words(words.rbegin(), words.rend()));
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() == 0) return app_.exit(error);
      throw InputError(fmt::format("{}; see {}", error.what(), help));
    }
    if (app_.get_subcommands().empty()) {
      std::cerr << app_.help();
      return report::kStatusNoVerdict;
    }
    if (*doctor_) return probe_ ? cli::run_probe() : cli::run_doctor(std::cout);
    complete_request(*app_.get_subcommands().front());
    if (*report_) return report_command(request_);
    if (*diff_) return diff_command(request_);
    if (*top_) return top_command(request_);
    take_command(after_dashes);
    return run_command(request_);
  }

 private:
  void add_analysis(CLI::App& app) {
    AnalysisOptions& analysis = request_.analysis;
    app.option_defaults()->group("Analysis");
    add_repeatable(app, "--suppressions", analysis.suppression_files, "FILE",
                   "Hide what these KIND:PATTERN rules match");
    add_repeatable(app, "--own", analysis.own, "PATTERN", "Count this known library as your own code");
    add_repeatable(app, "--libraries", analysis.library_files, "FILE", "Add to the list of known libraries");
    add_repeatable(app, "--debug-dir", analysis.debug_folders, "DIR", "Look here too for binaries and debug files");
    app.add_option("--source-root", source_root_, "Show paths relative to this folder")->type_name("DIR");
  }

  void add_verdict(CLI::App& app) {
    report::RenderOptions& options = request_.presentation.options;
    app.option_defaults()->group("Verdict");
    add_choice(app, "--fail-on", options.fail_on, {"error", "warning", "never"},
               "The least severity that gives status 23 (default: error)");
    app.add_flag("--allow-no-cuda", request_.analysis.allow_no_cuda, "Pass a run in which no process used CUDA");
    app.option_defaults()->group("Output");
    app.add_flag("--notes", options.notes, "List the notes too, such as what libraries hold");
    app.add_flag("--full-stacks", options.full_stacks, "Show every frame and every call path");
    add_choice(app, "--color,--colour", request_.presentation.colour, {"auto", "always", "never"},
               "Default: on a terminal, unless NO_COLOR is set");
  }

  void add_reporting(CLI::App& app) {
    add_analysis(app);
    add_verdict(app);
    app.add_option("--baseline", request_.baseline, "Fail only on what is new or larger since this JSON report")
        ->type_name("FILE")
        ->group("Verdict");
    add_repeatable(app, "--format", formats_, "FORMAT", fmt::format("{}", fmt::join(format_names(), ", ")))
        ->check(CLI::IsMember(format_names()).description(""));
    add_repeatable(app, "-o,--output", files_, "FILE",
                   "Where the --format before it goes; alone, its extension picks one");
    app.add_option("--gen-suppressions", generated_,
                   "Write rules that hide every error and warning (no FILE: print them)")
        ->expected(0, 1)
        ->type_name("[FILE]");
    app.footer(std::string("Repeat --format and -o to write several formats.\n\n") + kStatuses);
  }

  void add_run() {
    run_ =
        app_.add_subcommand("run", "Run a command under the preload, then report: gpuleak run [OPTIONS] -- COMMAND...");
    run_->prefix_command();
    run_->add_option("--dir", request_.run.folder, "The report folder (default: $GPULEAK_DIR, or a new one here)")
        ->type_name("DIR");
    run_->add_flag("--tensors", request_.run.tensors, "Also track the tensors inside PyTorch's pool");
    run_->add_flag_callback(
        "--no-patch", [this] { request_.run.patch = false; }, "Patch no code, and miss late calls to a static runtime");
    add_reporting(*run_);
  }

  void add_paths(CLI::App& app, const std::string& help) {
    app.add_option("PATH", request_.paths, help)->type_name("");
  }

  void add_report() {
    report_ = app_.add_subcommand("report", "Merge and print what was recorded, also of a killed or running program");
    add_paths(*report_, "Folders, ledgers or JSON reports (default: $GPULEAK_DIR, or the newest run here)");
    add_reporting(*report_);
  }

  void add_diff() {
    diff_ = app_.add_subcommand("diff",
                                "Show what is new, larger, smaller or fixed in one run or snapshot against another");
    diff_->add_option("BEFORE", before_, "A folder or a JSON report")->required()->type_name("");
    diff_->add_option("AFTER", after_, "Another")->required()->type_name("");
    add_analysis(*diff_);
    add_verdict(*diff_);
    diff_->footer("The exit status is the one that AFTER would get with BEFORE as its baseline.");
  }

  void add_top() {
    cli::TopOptions& top = request_.top;
    top_ = app_.add_subcommand("top", "Watch who holds what while a program runs");
    add_paths(*top_, "Report folders (default: $GPULEAK_DIR, or the newest run here)");
    top_->add_option("-d,--interval", top.interval, "Time between readings (default: 1)")->type_name("SECONDS");
    add_choice(*top_, "--sort", top.sort, {"size", "growth", "count"}, "The first order of the rows");
    top_->add_flag("--processes", top.processes, "List processes instead of sites");
    top_->add_flag("--plain", top.plain, "Print tables, as when the output is no terminal");
    top_->add_option("-n,--iterations", top.iterations, "Stop after N readings")
        ->check(CLI::Range(1, 1'000'000'000).description(""))
        ->type_name("N");
    add_analysis(*top_);
    top_->footer("");
    top_->callback([&top] {
      const bool allowed = top.interval >= 0.05 && top.interval <= 86400;
      if (!allowed) throw CLI::ValidationError("--interval", "give a number of seconds from 0.05 to 86400");
    });
  }

  std::vector<OutputFlag> output_flags(const CLI::App& command) {
    std::vector<OutputFlag> flags;
    auto format = formats_.begin();
    auto file = files_.begin();
    for (const CLI::Option* option : command.parse_order()) {
      if (option->check_lname("format") && format != formats_.end()) flags.push_back({true, *format++});
      if (option->check_lname("output") && file != files_.end()) flags.push_back({false, *file++});
    }
    return flags;
  }

  void complete_request(const CLI::App& command) {
    const auto given = [&](const char* flag) {
      const CLI::Option* option = command.get_option_no_throw(flag);
      return option != nullptr && option->count() > 0;
    };
    Presentation& presentation = request_.presentation;
    presentation.outputs = pair_outputs(output_flags(command));
    presentation.beside_program = &command == run_;
    if (given("--gen-suppressions")) {
      // `--gen-suppressions gpuleak.app.1` means the folder to read.
      const bool is_input = &command == report_ && std::filesystem::is_directory(generated_);
      if (is_input) request_.paths.push_back(generated_);
      const bool unnamed = is_input || generated_.empty() || generated_ == "-";
      if (unnamed && formats_.empty() && files_.size() == 1) {
        presentation.outputs.front().format = "suppressions";
      } else {
        presentation.outputs.push_back({"suppressions", unnamed ? "" : generated_});
      }
    }
    if (given("--baseline") && request_.baseline.empty())
      throw InputError("--baseline needs the name of a JSON report");
    std::error_code ignored;
    presentation.options.source_root_given = !source_root_.empty();
    presentation.options.source_root =
        std::filesystem::absolute(source_root_.empty() ? "." : source_root_, ignored).lexically_normal();
    if (std::string& root = presentation.options.source_root; root.size() > 1 && root.ends_with('/')) root.pop_back();
    request_.analysis.progress = true;
    if (&command == diff_) request_.paths = {before_, after_};
  }

  void take_command(const Words& after_dashes) {
    Words& command = request_.run.command;
    command = run_->remaining();
    if (!command.empty() && command.front().starts_with('-'))
      throw InputError(fmt::format("unknown option {}; see gpuleak run --help", command.front()));
    if (!after_dashes.empty())
      command.insert(command.end(), after_dashes.begin() + (command.empty() ? 1 : 0), after_dashes.end());
  }

  CLI::App app_{"Finds the lines of a CUDA program that leak GPU resources or release them in the wrong order.",
                "gpuleak"};
  CLI::App* run_ = nullptr;
  CLI::App* report_ = nullptr;
  CLI::App* diff_ = nullptr;
  CLI::App* top_ = nullptr;
  CLI::App* doctor_ = nullptr;
  Request request_;
  Words formats_;
  Words files_;
  std::string generated_;
  std::string source_root_;
  std::string before_;
  std::string after_;
  bool probe_ = false;
};

}  // namespace
}  // namespace gpuleak::cli

int main(int argc, char** argv) {
  using namespace gpuleak;
  try {
    const std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
    return cli::is_sanitizer_command(words) ? cli::run_as_sanitizer(words) : cli::Arguments().execute(words);
  } catch (const cli::LaunchError& error) {
    cli::print_message(error.what());
    return error.status;
  } catch (const std::exception& error) {
    cli::print_message(error.what());
    return report::kStatusNoVerdict;
  }
}
