#include "interpose/holders/looks.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "interpose/holders/search.h"

namespace gpuleak::holders {
namespace {

using Look = recorder::Chains::Look;

void store_look(const std::vector<LivePiece>& pieces) {
  recorder::with_recorder([&](recorder::Recorder& recorder) {
    std::map<std::pair<ledger::Id, Resource>, std::map<ledger::Id, ledger::Usage>> sites;
    for (const LivePiece& piece : pieces) {
      ledger::Usage& usage = sites[{piece.stack, piece.resource}][piece.chain];
      usage = {usage.count + 1, usage.bytes + piece.bytes};
    }
    for (const auto& [site, by_chain] : sites) recorder.chains.set(site.first, site.second, by_chain);
  });
}

void look_at_rising_sites(double seconds) {
  constexpr size_t kMostOfSite = 20'000;
  std::map<uint64_t, bool> rising;  // by the site's key: whether it asked for this look
  recorder::with_recorder([&](recorder::Recorder& recorder) { rising = recorder.tracker.usage().take_rising(); });
  std::map<uint64_t, size_t> taken;
  std::vector<LivePiece> pieces = choose_pieces([&](const auto& /*slot*/, const auto& site) -> std::optional<uint64_t> {
    const auto found = rising.find(site.packed());
    if (found == rising.end() || ++taken[site.packed()] > kMostOfSite) return std::nullopt;
    return found->second ? site.packed() : kAlong;
  });
  search_for(pieces, {.function = "find_holders", .seconds = seconds});
  store_look(pieces);
}

void look_within_means(recorder::Chains& chains) {
  constexpr double kBriefSeconds = 0.2;
  constexpr double kLongSeconds = 4;
  const uint64_t start = system::precise_now();
  if (!chains.has_time(Look::brief, start)) return;
  const bool may_be_long = chains.has_time(Look::long_one, start);
  look_at_rising_sites(may_be_long ? kLongSeconds : kBriefSeconds);
  const uint64_t taken = system::precise_now() - start;
  chains.spend(may_be_long && static_cast<double>(taken) > kBriefSeconds * 1e9 ? Look::long_one : Look::brief, taken);
}

// Python calls it, and it gives -1 to pass on an exception.
int look(void* /*unused*/) {
  recorder::Recorder* recorder = recorder::Recorder::current();
  if (recorder == nullptr) return 0;
  const std::optional<PythonApi> python = PythonApi::find(*recorder);
  recorder::Chains& chains = recorder->chains;
  chains.is_asked = false;
  // A stranger to CUDA may be a daemon, which must not be inside a framework when Python ends. The site will ask again.
  const bool is_stranger = recorder::this_thread.state == nullptr && syscall(SYS_gettid) != getpid();
  if (!python || recorder::this_thread.busy || is_stranger) return 0;
  if (python->frames_are_intercepted() || recorder->autograd_gate.is_in_use()) {
    // Its next allocation asks again.
    recorder::with_recorder([](recorder::Recorder& own) { own.threads.current().thread.account.has_risen = true; });
    return 0;
  }
  if (chains.wants_cells.exchange(false)) store_cells();
  look_within_means(chains);
  return python->has_exception() ? -1 : 0;
}

}  // namespace

void ask_for_look(recorder::Call& call) {
  recorder::Recorder& recorder = call.recorder();
  recorder::Chains& chains = recorder.chains;
  call.state().thread.account.has_risen = false;
  if (std::exchange(call.state().workspace.met_cell, false)) chains.wants_cells = true;
  if (!recorder.tracks_tensors || !(chains.wants_cells || chains.has_time(Look::brief, call.time())) || chains.is_asked)
    return;
  const std::optional<PythonApi> python = PythonApi::find(recorder);
  if (python && !chains.is_asked.exchange(true) && !python->call_soon(look)) chains.is_asked = false;
}

void look_at_everything() {
  constexpr double kSeconds = 5;
  std::vector<LivePiece> pieces = choose_pieces([](const auto& /*slot*/, const auto& site) { return site.packed(); });
  search_for(pieces, {.function = "find_holders", .seconds = kSeconds});
  store_look(pieces);
  store_cells();
}

}  // namespace gpuleak::holders
