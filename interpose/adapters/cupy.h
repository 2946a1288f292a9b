// CuPy's pool is Cython code with nothing to interpose, and its own hooks hear only the thread that sets them. Each
// piece is an object, though, so this listens where Python makes and destroys objects of that type.
#pragma once

namespace gpuleak::adapters {

// Call it whenever Python looks for the entry of an extension module, and so holds the GIL. It does nothing until
// CuPy's memory module is complete, and nothing afterwards.
void follow_cupy();

}  // namespace gpuleak::adapters
