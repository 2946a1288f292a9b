// Looks for the holders of what keeps rising, while the program runs: a local variable is gone by the exit.
#pragma once
#include "interpose/recorder/call.h"

namespace gpuleak::holders {

void ask_for_look(recorder::Call& call);

// After an acquisition that may back an array, with no lock held.
inline void look_if_needed(recorder::Call& call) {
  if (call.state().thread.account.has_risen || call.state().workspace.met_cell) [[unlikely]]
    ask_for_look(call);
}

// At once, and at every line. For a thread that may run Python.
void look_at_everything();

}  // namespace gpuleak::holders
