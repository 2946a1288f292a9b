// From live pieces of pools to the chains of Python objects that keep them. For a thread that may run Python.
#pragma once
#include "interpose/holders/python_api.h"

namespace gpuleak::holders {

// A piece's group says how hard to look; see search/look.py. Any higher number stands for one line's pieces.
constexpr uint64_t kAlong = 0;
constexpr uint64_t kEach = 1;

struct LivePiece {
  uint64_t address;
  uint64_t bytes;
  uint64_t group;
  ledger::Id stack;
  Resource resource;
  ledger::Id chain = 0;

  model::Key key() const { return {resource, address}; }
};

// Gives the piece's group, or nothing to leave it out.
using Choice = std::function<std::optional<uint64_t>(const ledger::Slot&, const model::SiteKey&)>;
std::vector<LivePiece> choose_pieces(const Choice& choice);

// Sets the chain of each piece that it explains. `request` needs only its function, seconds and objects.
void search_for(std::vector<LivePiece>& pieces, SearchRequest request);

// Stores the text of the notebook's cells that stacks have passed through.
void store_cells();

}  // namespace gpuleak::holders
