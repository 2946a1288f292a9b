// Whether a line of Python fills a cache that its function has just found empty. This is no parser.
#pragma once
#include <set>
#include <span>
#include <string>

namespace gpuleak::report {

struct FirstUse {
  std::set<std::string> names;  // the line runs only if one of these was missing, empty or too small
  bool outlives_call = false;   // one of them is a global or a table
  bool is_memoised = false;     // the function has a decorator such as lru_cache

  void add(FirstUse more) {
    names.merge(more.names);
    outlives_call |= more.outlives_call;
    is_memoised |= more.is_memoised;
  }
};

// `lines` are those of a file, up to and with the one in question.
FirstUse read_first_use(std::span<const std::string> lines);

}  // namespace gpuleak::report
