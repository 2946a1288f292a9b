// Names a line of the user's by what is so of it in every run, never by what else was seen.
#pragma once
#include <cstdint>
#include <string>
#include <vector>

#include "report/model/report.h"
#include "report/symbolise/symbols.h"

namespace gpuleak::report {

// A line of the user's, with the library call made there if any. Equal faults at one place are one finding.
struct Place {
  std::string name;    // without folders and, as far as possible, without line numbers and addresses
  std::string folder;  // see folder_in_project
  // Where it is now.
  std::string file;
  std::vector<uint64_t> position;
  // Set where `name` may not outlast a rebuild. The same line in two binaries is still one place.
  std::string build{};
  // As in Statement. The heading counts only if it must, so that editing a parameter changes no id.
  std::string heading{};
  bool overloaded = false;

  bool operator<(const Place& other) const;
};

// What the binary and the sources say of a trace's site.
struct SiteFacts {
  Location location;
  Source source;
  std::string build;
  std::string call_number;  // only without lines
};

// `facts` is ignored if the trace has no site.
Place place_of(const Trace& trace, const SiteFacts& facts);

// FNV-1a in 16 digits, because an id must not change with the standard library. It can go on from an earlier one.
std::string digest(std::string_view text, std::string_view earlier = "cbf29ce484222325");

// The part of a finding's id that comes from its place.
std::string hash_of(const Place& place);

// The call that the site made, as its author knows it.
const std::string& call_at_site(const Trace& trace);

// Where a site without lines is in its module.
std::vector<uint64_t> offsets_of_site(const Trace& trace);

// "libsolver" for /lib/libsolver.so.2.
std::string_view module_stem(std::string_view module);

}  // namespace gpuleak::report
