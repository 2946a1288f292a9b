// What a test or a block of Python leaves behind. This gathers the evidence, and the command judges it.
// All are for a thread that may run Python.
#pragma once
#include "interpose/holders/python_api.h"

namespace gpuleak::holders {

// A checkpoint, and above it how many faults had been counted.
using Moment = uint64_t;

Moment this_moment();

// False if nothing since then could fail a check.
bool needs_judging(Moment since);

// Writes a record of what is left, with its holders, and of the open scope's faults. `fixtures` is a dict of objects
// that outlive the check by design. False if that fails.
bool write_leftovers(Moment since, PythonObject* fixtures, const char* file);

// The whole process's record as it is now, with the holders of all pieces.
bool write_snapshot(const char* file);

// These three are about all that was acquired since then and is still held.
void set_aside(Moment since);      // it belongs to no test
void keep_since(Moment since);     // it is held on purpose
void count_as_left(Moment since);  // the run's own report will have its pieces, though the interpreter's end frees them

// Marks the pieces that a tuple of objects keeps as held on purpose, and gives their number.
size_t keep_within(PythonObject* objects);

}  // namespace gpuleak::holders
