#include "interpose/holders/search.h"

#include <algorithm>
#include <charconv>

namespace gpuleak::holders {
namespace {

using recorder::Recorder;
using recorder::with_recorder;

void store_answer(ledger::Ledger& ledger, std::span<const std::string> fields, std::vector<LivePiece>& pieces) {
  enum Field { kind, key, text, file, contents, numbers, count };
  for (; fields.size() >= count; fields = fields.subspan(count)) {
    const ledger::Id chain =
        ledger
            .append(ledger::Chain{.key = ledger.text(fields[key]),
                                  .text = ledger.text(fields[text]),
                                  .file = ledger.text(fields[file]),
                                  .contents = ledger.text(fields[contents]),
                                  .kind = from_name<ChainKind>(fields[kind]).value_or(ChainKind::unknown)})
            .id;
    const char* end = fields[numbers].data() + fields[numbers].size();
    for (const char* at = fields[numbers].data(); at < end; ++at) {
      size_t number = pieces.size();
      at = std::from_chars(at, end, number).ptr;
      if (number < pieces.size()) pieces[number].chain = chain;
    }
  }
}

std::optional<PythonApi> own_python() {
  Recorder* recorder = Recorder::current();
  return recorder != nullptr && !recorder::this_thread.busy ? PythonApi::find(*recorder) : std::nullopt;
}

}  // namespace

std::vector<LivePiece> choose_pieces(const Choice& choice) {
  std::vector<LivePiece> pieces;
  with_recorder([&](Recorder& recorder) {
    recorder.tracker.for_each_live([&](const ledger::Slot& slot, const model::SiteKey& site) {
      if (!model::may_back_array(site.resource) || slot.kept != 0) return;
      const std::optional<uint64_t> group = choice(slot, site);
      if (group && ledger::observe(recorder.ledger.at<ledger::Site>(slot.site).has_pieces) == 0)
        pieces.push_back({slot.address, slot.bytes, *group, site.stack, site.resource});
    });
    std::ranges::sort(pieces, {}, &LivePiece::address);
  });
  return pieces;
}

void search_for(std::vector<LivePiece>& pieces, SearchRequest request) {
  const std::optional<PythonApi> python = own_python();
  if (!python || pieces.empty() || python->has_exception()) return;
  std::vector<uint64_t> words;
  with_recorder([&](Recorder& /*recorder*/) {
    for (const LivePiece& piece : pieces) words.insert(words.end(), {piece.address, piece.bytes, piece.group});
  });
  request.pieces = {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint64_t)};
  const recorder::AutogradGate::Reading reading(Recorder::current()->autograd_gate);
  request.reads_graphs = reading.is_alone();
  const std::vector<std::string> fields = python->search(request);
  with_recorder([&](Recorder& recorder) {
    if (fields.size() == 1) recorder.ledger.notice(ledger::Topic::holder_search_failed, fields.front());
    store_answer(recorder.ledger, fields, pieces);
  });
}

void store_cells() {
  const std::optional<PythonApi> python = own_python();
  if (!python || python->has_exception()) return;
  const std::vector<std::string> fields = python->search({.function = "list_cells"});
  with_recorder([&](Recorder& recorder) {
    for (size_t i = 0; i + 1 < fields.size(); i += 2) {
      const ledger::Id file = recorder.ledger.known_text(fields[i]);
      if (file != 0) recorder.chains.add_cell(file, fields[i + 1]);
    }
  });
}

}  // namespace gpuleak::holders
