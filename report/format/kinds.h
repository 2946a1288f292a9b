// The kinds of finding. kinds.def has one row for each; this says what the columns mean.
#pragma once
#include <cstdint>

#include "report/format/names.h"
#include "report/format/resources.h"

namespace gpuleak {

enum class Kind : uint8_t {
#define KIND(identifier, ...) identifier,
#include "report/format/kinds.def"
#undef KIND
};

enum class Severity : uint8_t { error, warning, note };  // worst first

// What must be so of a finding for a wording to fit it.
enum class When : uint8_t {
  always,
  library,           // owns it
  note,              // is its severity
  no_error,          // it is a warning or a note
  singleton,         // is its excuse
  referenced,        // likewise
  python_holds,      // its holder among Python's objects is known
  usual,             // programs leave any number of this resource to the exit
  context,           // is the resource
  acquired,          // its acquisition was seen
  release_known,     // so {release} is not empty
  releasing,         // the offending call releases something whose acquisition was seen
  released_earlier,  // so {earlier_call} is not empty
  no_call,           // no offending call was seen
  only_released,     // there is an earlier release, and no offending call
  by_free,           // libc's free is the offending call
  host_callback,     // made the offending call
};

// report/model/wording.cpp lists the {fields} that the text may hold.
struct Wording {
  constexpr Wording() = default;
  constexpr Wording(const char* text) : text(text) {}
  constexpr Wording(When when, const char* text) : when(when), text(text) {}

  When when = When::always;
  std::string_view text;
};

// The first that fits is taken. An array of C's, so that a row needs no further braces.
using Wordings = Wording[6];

constexpr const char* kLibrarysDoing = "this is {owner}'s doing, not your code's: report it there, or suppress it";

struct KindRow {
  std::string_view name;
  Severity severity = Severity::error;  // in the application's own code, unless its rule finds a reason for less
  bool about_holding = false;           // its site acquired the resource, and is no offending call
  std::string_view title;
  std::string_view meaning;
  Wordings headline;
  Wordings advice;
  // Where a library is the owner. If none fits, the advice above serves.
  Wordings library_advice = {{When::no_error, kLibrarysDoing},
                             "finish with {owner} before you release what it uses or reset the device"};
  // These lead the stacks of the earlier release and of the offending call.
  Wordings earlier_event = {"{released}"};
  Wordings offending_event = {"attempted"};
};

inline constexpr auto kKindTable = std::to_array<KindRow>({
#define KIND(identifier, ...) {__VA_ARGS__},
#include "report/format/kinds.def"
#undef KIND
});

template <>
struct Names<Kind> {
  static constexpr auto all = names_in_table(kKindTable);
};

template <>
struct Names<Severity> {
  static constexpr auto all = std::to_array<std::string_view>({"error", "warning", "note"});
};

constexpr const KindRow& row_of(Kind kind) { return kKindTable[static_cast<size_t>(kind)]; }

constexpr bool is_about_holding(Kind kind) { return row_of(kind).about_holding; }

}  // namespace gpuleak
