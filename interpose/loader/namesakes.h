// Our exports also catch references that were never meant for a function of ours: a library's own pointer variable
// called cuInit, or a weak reference that asks whether there is a driver.
#pragma once
#include "interpose/loader/modules.h"

namespace gpuleak::loader {

// Binds them as they would have been bound without us, in the modules loaded since it last ran. It calls the loader.
void restore_namesakes(Generation now);

}  // namespace gpuleak::loader
