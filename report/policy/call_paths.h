// Whether two stacks, perhaps of two builds, are the same way through the user's code.
#pragma once
#include <set>
#include <string>
#include <vector>

#include "report/model/report.h"

namespace gpuleak::report {

// From the strictest. With `edited`, a calling line may have changed, if it still has its place among its like.
enum class Likeness : uint8_t { unmoved, same_text, edited };

// The stack that gave a path its site; of a destructor that left no frame, that of what it released.
const Trace* leading_trace(const Stacks& stacks);

class CallPath {
 public:
  // The functions that either report passes over. 0.1.0 took wrappers and test frameworks for the user's code.
  using Foreign = std::set<std::string, std::less<>>;
  static void add_foreign(const Trace& trace, Foreign& foreign);

  // The trace must outlive this.
  CallPath(const Trace* trace, const Foreign& foreign);

  [[nodiscard]] bool has_site() const { return site_.frame != nullptr; }
  [[nodiscard]] const std::string& site_function() const { return site_.name; }
  // The functions that another report may have for this one's site: wrappers here, and those that tail calls hide.
  [[nodiscard]] const std::set<std::string>& other_sites() const { return other_sites_; }
  // Nearest first.
  [[nodiscard]] std::vector<const Frame*> callers() const;

  // For two whose sites are known to be the same line.
  [[nodiscard]] bool has_callers_of(const CallPath& other, Likeness likeness) const;
  // For two of which one has its site further out than the other.
  [[nodiscard]] bool continues(const CallPath& other, Likeness likeness) const;

 private:
  struct Step {
    const Frame* frame = nullptr;
    std::string name;
    std::string code;
  };
  using Steps = std::vector<const Step*>;

  static Step step_of(const Frame& frame);
  static bool is_like(const Step& a, const Step& b, Likeness likeness);
  static bool lies_along(const Steps& steps, const Steps& others, Likeness likeness);
  [[nodiscard]] Steps steps_after(size_t skipped) const;
  [[nodiscard]] bool leads_to_site_of(const CallPath& outer, Likeness likeness) const;

  Step site_;
  std::vector<Step> callers_;
  std::set<std::string> other_sites_;
};

}  // namespace gpuleak::report
