// The only file that includes CLI11, which is slow to compile. It hands over strings, which the table's rows convert.
#include "report/cli/arguments/parser.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <iostream>
#include <map>

#include "report/cli/arguments/guidance.h"
#include "report/cli/arguments/markup.h"
#include "report/cli/arguments/options.h"
#include "report/cli/arguments/values.h"
#include "report/format/text_tools.h"
#include "report/text/words.h"

namespace gpuleak::cli {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kVersion = "gpuleak " GPULEAK_VERSION;

constexpr const char* kDescription =
    "Finds the lines of a CUDA program that leak GPU resources or release them in the wrong order.";

constexpr const char* kStatuses = R"(Exit status:
   0  nothing that --fail-on names
  23  findings
   2  bad usage, or evidence that is missing, unreadable or incomplete
  `run` returns the program's own status when that is not 0.)";

constexpr const char* kExamples = R"(Examples:
  gpuleak run -- ./app                     run a program and report
  gpuleak run -- mpirun -n 4 ./app         the same for every rank, merged
  LD_PRELOAD=libgpuleak.so ./app           record now...
  gpuleak report                           ...and read the newest run here
  gpuleak report -o r.html -o r.sarif      write several formats

Compile with -g to get lines. `gpuleak help SUBCOMMAND` lists its options.

)";

// CLI11 takes the next word as the value of `--flag=`. No argument can hold a null, so one marks that value as given.
constexpr char kEmptyValue = '\0';

class HelpFormatter : public CLI::Formatter {
 public:
  explicit HelpFormatter(std::string usage) : usage_(std::move(usage)) { column_width(36); }

  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return "Usage: " + usage_ + "\n";
  }

 private:
  std::string usage_;
};

// One command's part of the parser.
class CommandParser {
 public:
  CommandParser(const Command& command, CLI::App& app, Request& request)
      : command_(command), app_(app), request_(request) {
    app.description(std::string(command.summary));
    app.formatter(std::make_shared<HelpFormatter>(usage_of(command)));
    app.footer(std::string(command.footer) + (command.lists_statuses ? std::string("\n\n") + kStatuses : ""));
    app.prefix_command(command.syntax != Syntax::plain);
    for (const Option& option : all_options()) {
      if (!option.is_for(command)) continue;
      CLI::Option* added = option.is_switch() ? add_switch(option) : add_valued(option);
      rows_[added->group(option.help.empty() ? "" : std::string(option.group))] = &option;
    }
  }

  // In the order of the command line, which pairs each --format with its -o.
  void store_values() const {
    std::map<const CLI::Option*, size_t> used;
    for (const CLI::Option* given : app_.parse_order()) {
      const Option* option = row_of(given);
      if (option == nullptr || option->is_switch()) continue;
      const size_t first = used[given];
      used[given] = option->is_operand() ? given->count() : first + 1;
      for (size_t i = first; i < used[given]; ++i) store(*option, given->get_name(), given->results().at(i), i > 0);
    }
  }

  // True if this word is the last flag that was read, and `next` is the value that older releases gave it.
  [[nodiscard]] bool passes_over(const std::string& word, const std::string& next) const {
    const Option* option = app_.parse_order().empty() ? nullptr : row_of(app_.parse_order().back());
    return option != nullptr && option->takes == Takes::old_yes_no && app_.parse_order().back()->check_name(word) &&
           (next == "yes" || next == "no");
  }

 private:
  CLI::Option* add_switch(const Option& option) {
    const std::string flags(option.flags);
    if (option.store == nullptr) return app_.add_flag(flags);
    return app_.add_flag_callback(
        flags, [&request = request_, &option] { option.store(request, {}); }, to_plain(option.help));
  }

  CLI::Option* add_valued(const Option& option) {
    CLI::Option* added = app_.add_option(std::string(option.flags), CLI::callback_t(), to_plain(option.help));
    added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    const bool many = option.takes == Takes::many;
    if (option.is_operand()) return many ? added->expected(1, -1)->allow_extra_args() : added->required();
    if (option.takes == Takes::optional) added->expected(0, 1);
    return added->type_name(option.value_text() + (many ? " ..." : ""));
  }

  [[nodiscard]] const Option* row_of(const CLI::Option* given) const {
    const auto found = rows_.find(given);
    return found != rows_.end() ? found->second : nullptr;
  }

  void store(const Option& option, const std::string& flag, std::string text, bool again) const {
    if (text.ends_with(kEmptyValue)) text.pop_back();
    const bool lenient = command_.syntax == Syntax::sanitizer;
    try {
      if (again && !lenient && option.takes != Takes::last && option.takes != Takes::many)
        throw InputError("give this option only once");
      Value value{text};
      const std::string choice = lenient ? report::lower_case(text) : text;
      if (option.takes_list) {
        for (const std::string& word : CLI::detail::split(choice, ','))
          value.chosen.push_back(option.choices.at(choose(std::string(report::trim(word)), option.choices)));
      } else if (!option.choices.empty()) {
        value.choice = choose(choice, option.choices);
      }
      if (option.store != nullptr) option.store(request_, value);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{} {}: {}", flag, text.empty() ? "''" : text, error.what()));
    }
  }

  static size_t choose(const std::string& text, const Names& choices) {
    const auto found = std::find(choices.begin(), choices.end(), text);
    if (found == choices.end())
      throw InputError("the choices are " + report::format_list({choices.begin(), choices.end()}));
    return found - choices.begin();
  }

  const Command& command_;
  CLI::App& app_;
  Request& request_;
  std::map<const CLI::Option*, const Option*> rows_;
};

// Only the last word can lack its value.
void parse(CLI::App& app, const Words& words) {
  try {
    app.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::ArgumentMismatch&) {
    throw CLI::ValidationError(fmt::format("{} needs a value", words.back()));
  }
}

// It has a parser to itself: in a subcommand's, `--` and `++` would hand the rest back to the parent.
void parse_as_sanitizer(const Command& command, Words words, Request& request) {
  request.command = &command;
  // CLI11 stops at the `yes` or `no` after a switch as at a program's name, so the rest is then parsed anew.
  for (bool more = true; more;) {
    CLI::App app;
    const CommandParser parser(command, app, request);
    app.set_version_flag("-v,--version", kVersion);
    Words marked = words;
    for (std::string& word : marked) {
      if (word.starts_with("--") && word.ends_with('=')) word += kEmptyValue;
    }
    try {
      parse(app, marked);
    } catch (const CLI::ParseError& error) {
      const bool wants_version = app.get_version_ptr()->count() > 0;
      if (!wants_version && app.get_help_ptr()->count() == 0) throw InputError(error.what());
      std::cout << (wants_version ? std::string(kVersion) + "\n" : app.help());
      request.command = nullptr;
      return;
    }
    parser.store_values();
    const Words rest = app.remaining();
    if (!rest.empty() && rest.front().starts_with('-') && rest.front() != "--") {
      throw InputError(
          fmt::format("{} is not supported in compute-sanitizer's place; `gpuleak {} --help` lists what is",
                      rest.front().substr(0, rest.front().find('=')), command.name));
    }
    const size_t read = words.size() - rest.size();
    more = read > 0 && !rest.empty() && parser.passes_over(words[read - 1], rest.front());
    const bool skip = more || (!rest.empty() && rest.front() == "--");
    words.erase(words.begin(), words.begin() + read + (skip ? 1 : 0));
  }
  if (!request.paths.empty() && !words.empty()) throw InputError("--read runs no program; give one or the other");
  if (request.paths.empty() && words.empty())
    throw InputError(fmt::format("name the program to run after the flags, as in `gpuleak {} ./app`", command.name));
  request.run.command = words;
}

Words program_from(Words remaining, const Words& from_dashes) {
  if (!remaining.empty() && remaining.front().starts_with('-')) throw InputError("unknown option " + remaining.front());
  if (!from_dashes.empty())
    remaining.insert(remaining.end(), from_dashes.begin() + (remaining.empty() ? 1 : 0), from_dashes.end());
  return remaining;
}

// `named` is the command that the first word names, if any.
void parse_as_gpuleak(std::span<const Command> commands, const Command* named, Words words, Request& request) {
  CLI::App app(kDescription, "gpuleak");
  app.set_version_flag("-v,--version", kVersion);
  app.require_subcommand(0, 1);
  app.formatter(std::make_shared<HelpFormatter>("gpuleak [OPTIONS] [SUBCOMMAND]"));
  app.footer(std::string(kExamples) + kStatuses);
  std::vector<CommandParser> parsers;
  parsers.reserve(commands.size());
  for (const Command& command : commands)
    parsers.emplace_back(command, *app.add_subcommand(std::string(command.name)), request);

  // What follows -- is the program's, and no parser's business.
  const bool has_program = named != nullptr && named->syntax == Syntax::program;
  const auto dashes = has_program ? std::find(words.begin(), words.end(), "--") : words.end();
  const Words from_dashes(dashes, words.end());
  words.erase(dashes, words.end());
  const std::string help = named != nullptr ? fmt::format("gpuleak {} --help", named->name) : "gpuleak --help";
  const auto guide = [&] {
    const std::string guidance = named == nullptr ? guidance_for(commands, words) : "";
    if (!guidance.empty()) throw InputError(guidance);
  };
  try {
    parse(app, words);
    for (size_t i = 0; i < commands.size(); ++i) {
      const CLI::App& subcommand = *app.get_subcommand(static_cast<int>(i));
      if (app.get_subcommands().empty() || app.get_subcommands().front() != &subcommand) continue;
      request.command = &commands[i];
      parsers[i].store_values();
      if (commands[i].syntax != Syntax::plain) request.run.command = program_from(subcommand.remaining(), from_dashes);
      return;
    }
    std::cerr << app.help();
    request.status = report::kStatusNoVerdict;
  } catch (const CLI::Success& answer) {
    // `gpuleak pytest -v` must not pass for a run.
    if (app.get_version_ptr()->count() > 0) guide();
    request.status = app.exit(answer);
  } catch (const std::runtime_error& error) {
    guide();
    throw InputError(fmt::format("{}; see {}", error.what(), help));
  }
}

// As CTest runs it: in the place of its name is a flag that no other command takes.
bool is_implied(const Command& command, const std::string& word) {
  const std::string flag = word.substr(0, word.starts_with("--") ? word.find('=') : 2);
  return command.syntax == Syntax::sanitizer &&
         std::any_of(all_options().begin(), all_options().end(), [&](const Option& option) {
           return option.commands == Names{command.name} && option.has_flag(flag);
         });
}

// For `gpuleak help [SUBCOMMAND]`.
Words words_for_help(std::span<const Command> commands, const Words& words) {
  if (words.size() == 1 || words[1] == "help" || words[1].starts_with('-')) return {"--help"};
  if (std::ranges::count(commands, words[1], &Command::name) == 0)
    throw InputError(guidance_for_subcommand(commands, words[1]));
  return {words[1], "--help"};
}

}  // namespace

Request parse_command_line(std::span<const Command> commands, const Words& given) {
  const Words words = !given.empty() && given.front() == "help" ? words_for_help(commands, given) : given;
  Request request;
  request.render.source_root = folder_from("");
  const auto found = std::find_if(commands.begin(), commands.end(), [&](const Command& command) {
    return !words.empty() && (words.front() == command.name || is_implied(command, words.front()));
  });
  const Command* named = found != commands.end() ? &*found : nullptr;
  if (named != nullptr && named->syntax == Syntax::sanitizer) {
    parse_as_sanitizer(*named, {words.begin() + (words.front() == named->name ? 1 : 0), words.end()}, request);
  } else {
    parse_as_gpuleak(commands, named, words, request);
  }
  return request;
}

}  // namespace gpuleak::cli
