// What is in a file, whatever its name says.
#include <fmt/core.h>

#include "report/evidence/evidence.h"
#include "report/evidence/saved_report.h"
#include "report/format/input_error.h"
#include "report/format/ledger_file.h"
#include "report/format/ledger_layout.h"
#include "report/format/ledger_reader.h"
#include "report/format/process_json.h"
#include "report/format/process_reader.h"
#include "report/system/files.h"
#include "report/system/host.h"
#include "report/system/memory.h"

namespace gpuleak::report {
namespace {

namespace fs = std::filesystem;

constexpr size_t kEnoughToTell = 4096;

bool is_ledger(std::string_view start) {
  return start.starts_with(std::string_view(ledger::kMagic.data(), ledger::kMagic.size()));
}

record::Process parse_ledger(const std::string& text) {
  const record::Bytes bytes = std::as_bytes(std::span(text));
  return record::read_ledger({&bytes, 1});
}

// A running process can change its ledger between the first byte read and the last.
record::Process read_ledger_file(const fs::path& file) {
  constexpr int kAttempts = 10;
  std::string previous;
  for (int attempt = 1;; ++attempt) {
    std::string text = read_file(file, kLargestLedger);
    try {
      return parse_ledger(text);
    } catch (const FormatError&) {
      if (attempt == kAttempts || text == previous) throw;
      previous = std::move(text);
    }
  }
}

void parse_into(Evidence& evidence, const std::string& text) try {
  if (is_ledger(text)) {
    evidence.content = Recorded{parse_ledger(text), true};
    return;
  }
  const json::Document document(text);
  const auto format = document.format();
  if (format == record::kProcessFormat) {
    evidence.content = Recorded{record::read_process(document), false};
  } else if (format == record::kMarkerFormat) {
    evidence.content = record::read_marker(document);
  } else if (format == kRunFormat) {
    evidence.content = read_run_file(document);
  } else {
    evidence.content = read_report(document);
  }
} catch (const json::NotJson&) {
  throw FormatError("it is neither a gpuleak ledger nor a JSON report; if it is UTF-16 text, save it as UTF-8");
}

void read_into(Evidence& evidence, const std::string& file, bool may_be_pipe) {
  const Activity activity("reading", file);
  evidence.file = file;
  std::error_code ignored;
  if (fs::is_other(file, ignored)) {
    if (!may_be_pipe || !fs::is_fifo(file, ignored)) throw FormatError("it is not a regular file");
    return parse_into(evidence, read_file(file, kLargestJson));
  }
  const std::string start = read_start(file, kEnoughToTell);
  if (is_ledger(start)) {
    const bool alive = ledger::writer_is_alive(file.c_str());
    evidence.content = Recorded{read_ledger_file(file), true, alive};
    return;
  }
  if (file.ends_with(".ledger"))
    throw FormatError(start.empty() ? "the ledger is empty" : "it is not a gpuleak ledger");
  const bool small = file.ends_with(".marker") || file.ends_with(".run");
  parse_into(evidence, read_file(file, small ? kLargestSmallFile : kLargestJson));
}

std::string target_of(const std::string& pointer) {
  const std::string line = read_start(pointer, kEnoughToTell);
  return line.substr(0, line.find('\n'));
}

template <class Read>
bool attempt(Evidence& evidence, Read read) {
  try {
    read();
    return true;
  } catch (const FormatError& error) {
    evidence.problems.push_back({Cause::unreadable, fmt::format("{}: {}", evidence.file, error.what())});
  } catch (const InputError& error) {
    evidence.problems.push_back({Cause::unreadable, error.what()});
  }
  return false;
}

void collect_ledger(const fs::path& pointer, const Selection& selection) {
  const fs::path local = target_of(pointer);
  // Only what proves to be a ledger of this run is ever removed.
  if (local.extension() != ".ledger" || !fs::is_regular_file(fs::symlink_status(local))) return;
  if (!is_ledger(read_start(local, kEnoughToTell)) || ledger::writer_is_alive(local.c_str())) return;
  const Activity activity("reading", local.native());
  const std::string text = read_file(local, kLargestLedger);
  const record::Identity identity = parse_ledger(text).identity;
  if (!selection.includes(identity.run_id) || liveness_of(identity, false) != Liveness::gone) return;
  const fs::path copy = fs::path(pointer).replace_extension(".ledger");
  if (fs::exists(copy)) return;
  replace_file(copy, text);
  fs::remove(pointer);
  fs::remove(local);
}

}  // namespace

Evidence read_evidence(const Entry& entry) {
  Evidence evidence;
  std::string ledger = entry.ledger;
  bool out_of_reach = false;
  std::error_code ignored;
  if (ledger.empty() && !entry.pointer.empty() && attempt(evidence, [&] { ledger = target_of(entry.pointer); })) {
    out_of_reach = !fs::exists(ledger, ignored);
  }
  const auto read = [&](const std::string& file) {
    return !file.empty() && attempt(evidence, [&] { read_into(evidence, file, !entry.in_folder); });
  };
  // Beside a damaged ledger, the JSON still shows what it can.
  if ((out_of_reach || !read(ledger)) && !entry.document.empty()) read(entry.document);

  const auto* recorded = std::get_if<Recorded>(&evidence.content);
  if (out_of_reach && (recorded == nullptr || !recorded->process.complete)) {
    evidence.problems.push_back(
        {Cause::incomplete_record,
         fmt::format(
             "{}: the ledger that it names, {}, is not on this host; copy it from the host that ran the process to {}",
             entry.pointer, ledger, fs::path(entry.pointer).replace_extension(".ledger").string())});
  }
  return evidence;
}

void collect_ledgers(const fs::path& folder, const Selection& selection) {
  for (const std::string& name : names_in(folder)) {
    if (!name.ends_with(".pointer") || selection.earlier.contains(name)) continue;
    try {
      collect_ledger(folder / name, selection);
    } catch (const std::runtime_error&) {
      // Another wrapper was quicker, or the ledger is damaged. Reading the folder reports what is wrong.
      continue;
    }
  }
}

}  // namespace gpuleak::report
