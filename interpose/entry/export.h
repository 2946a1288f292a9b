#pragma once

// For a function that replaces one of libc's, or that others look up. exports.map.in must list it too.
#define GPULEAK_EXPORT extern "C" [[gnu::visibility("default")]]
