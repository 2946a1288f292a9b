#include "report/cli/arguments/options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "report/cli/arguments/values.h"
#include "report/format/text_tools.h"
#include "report/format/variables.h"
#include "report/output/registry.h"

namespace gpuleak::cli {
namespace {

using V = const Value&;

Names format_names() {
  Names names;
  for (const report::OutputFormat& format : report::output_formats()) names.push_back(format.name);
  return names;
}

void pass_on(Request& request, const variable::Variable& variable) {
  request.run.variables[variable.name] = variable.setting;
}

void store_baseline(Request& request, V file) {
  if (file.text.empty() && request.command->syntax != Syntax::sanitizer)
    throw InputError("give the name of a JSON report");
  request.baseline = file.text;
}

void store_source_root(Request& request, V folder) {
  request.render.source_root = folder_from(folder.text);
  request.render.source_root_given = !folder.text.empty();
  request.analysis.source_root = folder.text.empty() ? "" : request.render.source_root;
}

Names fail_on_words() {
  Names words{"error", "warning", "never", "unjudged"};
  for (const Kind kind : all_values<Kind>()) words.push_back(name_of(kind));
  return words;
}

// Given again, it adds its kinds, while the last severity counts, as it always has.
void store_fail_on(Request& request, V list) {
  report::FailOn& gate = request.render.fail_on;
  if (!std::exchange(request.fail_on_given, true) || gate.never) gate.severity.reset();
  gate.never = false;
  std::optional<Severity> least;
  for (const std::string_view word : list.chosen) {
    if (const auto kind = from_name<Kind>(word)) gate.kinds.push_back(*kind);
    least = std::max(least, from_name<Severity>(word));
    gate.unjudged |= word == "unjudged";
    gate.never |= word == "never";
  }
  if (gate.never && list.chosen.size() > 1) throw InputError("give `never` alone");
  if (gate.never) gate = {.never = true, .min_bytes = gate.min_bytes};
  if (least) gate.severity = least;
}

void store_path(Request& request, V path) { request.paths.push_back(path.text); }

void refuse_other_tools(Request& /*request*/, V tool) {
  if (report::lower_case(tool.text) == "memcheck") return;
  throw InputError(
      fmt::format("gpuleak stands in only for the leak check of memcheck and does not check device accesses; run "
                  "compute-sanitizer for {}",
                  tool.text));
}

void refuse_other_leak_checks(Request& /*request*/, V /*unused*/) {
  throw InputError(
      "gpuleak cannot do what --check-optix-leaks and --detect-missing-module-unload ask; leave them out, or run "
      "compute-sanitizer");
}

// Where a choice is cast to an enumeration, the choices are in the order of the enumerators.
// clang-format off
std::vector<Option> options_that_act() {
  using enum Takes;
  return {
    {.flags = "PATH", .takes = many, .commands = {"report"},
     .help = "Folders, ledgers or JSON reports (default: `$GPULEAK_DIR`, or the newest run here)", .store = store_path},
    {.flags = "PATH", .takes = many, .commands = {"top"},
     .help = "Report folders (default: `$GPULEAK_DIR`, or the newest run here)", .store = store_path},
    {.flags = "BEFORE", .takes = one, .commands = {"diff"}, .help = "A folder or a JSON report", .store = store_path},
    {.flags = "AFTER", .takes = one, .commands = {"diff"}, .help = "Another", .store = store_path},

    {.flags = "--dir", .takes = one, .value = "DIR", .commands = {"run"},
     .help = "The report folder (default: `$GPULEAK_DIR`, or a new one here)",
     .detail = "A new one is named `gpuleak.PROGRAM.JOB`",
     .store = [](Request& r, V v) { r.run.folder = v.text; }},
    {.flags = "--discard-clean", .commands = {"run"},
     .help = "Remove a new report folder if the command succeeds with no error or warning",
     .detail = "See [the report folder](cli.md#the-report-folder) for when it stays",
     .store = [](Request& r, V) { r.discards_clean = true; }},
    {.flags = "--pools", .commands = {"run", "memcheck"},
     .help = "Look [inside every pool](pools.md) that gpuleak can",
     .store = [](Request& r, V) { pass_on(r, variable::kPools); }},
    {.flags = "--tensors", .commands = {"run"},
     .help = "The same for PyTorch's alone",
     .store = [](Request& r, V) { pass_on(r, variable::kTensors); }},
    {.flags = "--no-patch", .commands = {"run"},
     .help = "Patch no code, and miss [late calls](recording.md#late-calls) to a static runtime",
     .store = [](Request& r, V) { pass_on(r, variable::kPatch); }},
    {.flags = "--no-order", .commands = {"run", "memcheck"},
     .help = "Turn off the [checks of order](order.md)",
     .store = [](Request& r, V) { pass_on(r, variable::kOrder); }},
    {.flags = "--no-follow", .commands = {"run", "memcheck"},
     .help = "Do not [follow children](cli.md#processes) that clear or replace their environment",
     .store = [](Request& r, V) { r.run.variables[variable::kFollow.name] = "0"; }},

    {.flags = "-d,--interval", .takes = one, .value = "SECONDS", .commands = {"top"},
     .help = "Time between readings (default: 1)",
     .store = [](Request& r, V v) { r.top.interval = seconds_between(v.text, 0.05, 86400); }},
    {.flags = "--sort", .takes = last, .choices = {"size", "growth", "count"}, .commands = {"top"},
     .help = "The first order of the rows",
     .store = [](Request& r, V v) { r.top.sort = static_cast<SortKey>(v.choice); }},
    {.flags = "--processes", .commands = {"top"},
     .help = "List processes instead of sites",
     .store = [](Request& r, V) { r.top.processes = true; }},
    {.flags = "--plain", .commands = {"top"},
     .help = "Print tables, as when the output is no terminal",
     .store = [](Request& r, V) { r.top.plain = true; }},
    {.flags = "-n,--iterations", .takes = one, .value = "N", .commands = {"top"},
     .help = "Stop after N readings",
     .store = [](Request& r, V v) { r.top.iterations = count_between(v.text, 1, 1'000'000'000); }},

    {.flags = "--tool", .takes = last, .value = "memcheck", .commands = {"memcheck"},
     .help = "The other tools are refused",
     .store = refuse_other_tools},
    {.flags = "--leak-check", .takes = last, .choices = {"full", "no"}, .commands = {"memcheck"},
     .help = "With `no`, report only ordering violations (default: `full`)",
     .store = [](Request& r, V v) { r.memcheck.leak_check = v.choice == 0; }},
    {.flags = "--log-file", .takes = last, .value = "FILE", .commands = {"memcheck"},
     .help = "Write the log here; `%p` is gpuleak's pid and `%q{VAR}` a variable",
     .detail = "`%%` is a percent sign. The default is standard output",
     .store = [](Request& r, V v) { r.memcheck.log_file = log_name_from(v.text); }},
    {.flags = "--error-exitcode", .takes = last, .value = "N", .commands = {"memcheck"},
     .help = "The status for findings (default: 23)",
     .detail = "CTest fails a test only by its status",
     .store = [](Request& r, V v) { r.memcheck.error_status = exit_status_from(v.text); }},
    {.flags = "--require-cuda-init", .takes = last, .choices = {"yes", "no"}, .commands = {"memcheck"},
     .help = "With `no`, a program that does not use CUDA passes (default: `yes`)",
     .store = [](Request& r, V v) { r.analysis.allow_no_cuda = v.choice == 1; }},
    {.flags = "--prefix,--print-prefix", .takes = last, .value = "TEXT", .commands = {"memcheck"},
     .help = "What each line of the log starts with",
     .store = [](Request& r, V v) { r.memcheck.prefix = v.text; }},
    {.flags = "--save", .takes = last, .value = "FILE", .commands = {"memcheck"},
     .help = "Also write gpuleak's JSON report here, with `%` as in `--log-file`",
     .store = [](Request& r, V v) { r.memcheck.save_file = log_name_from(v.text); }},
    {.flags = "--xml", .takes = old_yes_no, .commands = {"memcheck"},
     .help = "Make `--save` write JUnit's XML, which is not that tool's own",
     .store = [](Request& r, V) { r.memcheck.save_format = "junit"; }},
    {.flags = "--read", .takes = last, .value = "FILE", .commands = {"memcheck"},
     .help = "Run nothing, and give the log of a saved JSON report",
     .store = [](Request& r, V v) { r.paths = {v.text}; }},
    {.flags = "--preload-library", .takes = many, .value = "LIST", .commands = {"memcheck"},
     .help = "Preload these libraries too",
     .store = [](Request& r, V v) { r.memcheck.preloads += v.text + ","; }},
    {.flags = "--mode", .takes = last, .choices = {"launch-and-attach"}, .commands = {"memcheck"}},
    {.flags = "--check-optix-leaks,--detect-missing-module-unload", .takes = old_yes_no, .commands = {"memcheck"},
     .store = refuse_other_leak_checks},

    {.flags = "--probe", .commands = {"doctor"}, .store = [](Request& r, V) { r.probe = true; }},

    {.flags = "--suppressions", .takes = many, .value = "FILE", .commands = {"run", "report", "diff", "top", "memcheck"},
     .group = "Analysis", .help = "Hide what these [`KIND:PATTERN` rules](suppressions.md) match",
     .store = [](Request& r, V v) { r.analysis.suppression_files.push_back(v.text); }},
    {.flags = "--own", .takes = many, .value = "PATTERN", .commands = {"run", "report", "diff", "top", "memcheck"},
     .group = "Analysis", .help = "Count this [known library or Python package](libraries.md) as your own code",
     .store = [](Request& r, V v) { r.analysis.own.push_back(v.text); }},
    {.flags = "--wrapper", .takes = many, .value = "NAME", .commands = {"run", "report", "diff", "top", "memcheck"},
     .group = "Analysis", .help = "Blame the callers of this [wrapper](wrappers.md); `not:NAME` denies a guess",
     .store = [](Request& r, V v) { r.analysis.wrappers.push_back(v.text); }},
    {.flags = "--libraries", .takes = many, .value = "FILE", .commands = {"run", "report", "diff", "top"},
     .group = "Analysis", .help = "Add to the [list of known libraries](libraries.md)",
     .store = [](Request& r, V v) { r.analysis.library_files.push_back(v.text); }},
    {.flags = "--debug-dir", .takes = many, .value = "DIR", .commands = {"run", "report", "diff", "top"},
     .group = "Analysis", .help = "Look here too for binaries and debug files",
     .store = [](Request& r, V v) { r.analysis.debug_folders.push_back(v.text); }},
    {.flags = "--source-root", .takes = one, .value = "DIR", .commands = {"run", "report", "diff", "top"},
     .group = "Analysis", .help = "Show paths relative to this folder",
     .detail = "The formats for CI systems default to the top of the git checkout, and the others to the working "
               "directory. Sources that are not at their paths are also looked for here",
     .store = store_source_root},

    {.flags = "--fail-on", .takes = last, .value = "LIST", .choices = fail_on_words(),
     .commands = {"run", "report", "diff", "memcheck"},
     .group = "Verdict", .help = "What gives status 23: `error` (the default), `warning`, kinds, `unjudged`; or `never`",
     .detail = "Join several with commas, as in `leak,growth`; see [choosing what fails](cli.md#choosing-what-fails)",
     .store = store_fail_on, .takes_list = true},
    {.flags = "--min-bytes", .takes = last, .value = "SIZE", .commands = {"run", "report", "diff", "memcheck"},
     .group = "Verdict", .help = "Leaks and growth below this, such as `1MiB`, do not fail",
     .detail = "So neither do streams, events and other handles that hold no bytes",
     .store = [](Request& r, V v) { r.render.fail_on.min_bytes = bytes_from(v.text); }},
    {.flags = "--leaks", .takes = last, .choices = {"all", "lost"}, .commands = {"run", "report", "diff", "memcheck"},
     .group = "Verdict", .help = "With `lost`, what is [still referenced](reach.md) is a note (default: `all`)",
     .store = [](Request& r, V v) { r.analysis.only_lost_leaks = v.choice == 1; }},
    {.flags = "--allow-no-cuda", .commands = {"run", "report", "diff"},
     .group = "Verdict", .help = "Pass a run in which no process used CUDA",
     .detail = "It needs proof that the preload loaded, which `run` and ranks leave",
     .store = [](Request& r, V) { r.analysis.allow_no_cuda = true; }},
    {.flags = "--baseline", .takes = one, .value = "FILE", .commands = {"run", "report", "memcheck"},
     .group = "Verdict", .help = "Fail only on what is [new or larger](baselines.md) since this JSON report",
     .detail = "`run` and `report` also list the fixed findings",
     .store = store_baseline},

    {.flags = "--notes", .commands = {"run", "report", "diff"},
     .group = "Output", .help = "List the notes too, such as what libraries hold",
     .detail = "It also lists each suppressed and kept finding, peak and GPU, and the stacks of libraries' warnings",
     .store = [](Request& r, V) { r.render.notes = true; }},
    {.flags = "--full-stacks", .commands = {"run", "report", "diff"},
     .group = "Output", .help = "Show every frame and every call path",
     .store = [](Request& r, V) { r.render.full_stacks = true; }},
    {.flags = "--no-stacks", .commands = {"run", "report"},
     .group = "Output", .help = "Show each finding's line, facts and remedy, without its stacks",
     .detail = "`--full-stacks` overrides it",
     .store = [](Request& r, V) { r.render.no_stacks = true; }},
    {.flags = "--color,--colour", .takes = last, .choices = {"auto", "always", "never"},
     .commands = {"run", "report", "diff"},
     .group = "Output", .help = "Default: on a terminal, unless `NO_COLOR` is set",
     .store = [](Request& r, V v) { r.colour = static_cast<Colour>(v.choice); }},
    {.flags = "--format", .takes = many, .value = "FORMAT", .choices = format_names(), .commands = {"run", "report"},
     .group = "Output", .help = fmt::format("`{}`", fmt::join(format_names(), "`, `")),
     .detail = "The default is `text`. Give each format its own `-o`",
     .store = [](Request& r, V v) { r.outputs.in_order.push_back({true, v.text}); }},
    {.flags = "-o,--output", .takes = many, .value = "FILE", .commands = {"run", "report"},
     .group = "Output", .help = "Where the `--format` before it goes; alone, its extension picks one",
     .detail = "An extension that no format has gives text, and a warning",
     .store = [](Request& r, V v) { r.outputs.in_order.push_back({false, v.text}); }},
    {.flags = "--gen-suppressions", .takes = optional, .value = "FILE", .commands = {"run", "report"},
     .group = "Output", .help = "Add a [rule](suppressions.md) for each error and warning to FILE (no FILE: print them)",
     .store = [](Request& r, V v) { r.outputs.suppressions = v.text; }},
  };
}
// clang-format on

// These tune compute-sanitizer's device checks, its other tools, its connection or its printing. Existing CI jobs pass
// them, and they change nothing here.
void add_ignored(std::vector<Option>& options) {
  for (const char* flags : {
           "--backtrace-short",
           "--binary-patching",
           "--check-api-memory-access",
           "--check-bulk-copy",
           "--check-device-heap",
           "--check-exit-code",
           "--check-tensor-ops",
           "--check-warpgroup-mma",
           "--coredump-behavior",
           "--coredump-name",
           "--demangle",
           "--destroy-on-device-error",
           "--force-synchronization-limit",
           "--initcheck-address-space",
           "--injection-path",
           "--injection-path32",
           "--kernel-name",
           "--kernel-name-exclude",
           "--kernel-regex",
           "--kernel-regex-exclude",
           "--language",
           "-c,--launch-count",
           "-s,--launch-skip",
           "--launch-timeout",
           "--max-connections",
           "--missing-barrier-init-is-fatal",
           "--num-callers-device",
           "--num-callers-host",
           "--num-cuda-barriers",
           "--nvtx",
           "--padding",
           "--port",
           "--print-level",
           "--print-limit",
           "--racecheck-continue-on-deadlock",
           "--racecheck-deadlock-timeout",
           "--racecheck-detect-level",
           "--racecheck-indirect-barrier-dependency",
           "--racecheck-memcpy-async",
           "--racecheck-num-workers",
           "--racecheck-report",
           "--racecheck-trace-sync",
           "--report-api-errors",
           "--report-device-side-allocation-failure",
           "--show-backtrace",
           "--strip-paths",
           "--target-processes",
           "--target-processes-filter",
           "--track-stream-ordered-races",
           "--unused-memory-threshold",
           "--unused-shared-memory-report-limit",
       }) {
    options.push_back({.flags = flags, .takes = Takes::last, .commands = {"memcheck"}});
  }
  for (const char* flags : {
           "--check-cache-control",
           "--check-optix",
           "--force-blocking-launches",
           "--generate-coredump",
           "--ignore-getprocaddress-notfound",
           "--kill",
           "--print-session-details",
           "-q,--quiet",
           "--save-session-details",
           "--support-32bit",
           "--track-unused-memory",
       }) {
    options.push_back({.flags = flags, .takes = Takes::old_yes_no, .commands = {"memcheck"}});
  }
}

}  // namespace

bool Option::has_flag(std::string_view flag) const {
  return fmt::format(",{},", flags).find(fmt::format(",{},", flag)) != std::string::npos;
}

bool Option::is_for(const Command& command) const {
  return std::find(commands.begin(), commands.end(), command.name) != commands.end();
}

std::string Option::value_text() const {
  const std::string text = value.empty() ? fmt::format("{}", fmt::join(choices, "|")) : std::string(value);
  return takes == Takes::optional ? "[" + text + "]" : text;
}

const std::vector<Option>& all_options() {
  static const std::vector<Option> table = [] {
    std::vector<Option> options = options_that_act();
    add_ignored(options);
    return options;
  }();
  return table;
}

}  // namespace gpuleak::cli
