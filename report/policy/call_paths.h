// Whether two stacks, perhaps of two builds, are the same way through the user's code.
#pragma once
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "report/model/report.h"

namespace gpuleak::report {

// From the strictest. With `edited`, a calling line may have changed, if it still has its place among its like.
enum class Likeness : uint8_t { unmoved, same_text, edited };

// The stack that gave a path its site; of a destructor that left no frame, that of what it released.
const Trace* leading_trace(const Stacks& stacks);

// A calling line.
struct CallStep {
  const Frame* frame = nullptr;
  std::string name;
  std::string code;
  bool is_foreign = false;

  // The same for two steps that are like the same others, unless those lack lines.
  [[nodiscard]] std::string essence(Likeness likeness) const;
};
using CallSteps = std::vector<const CallStep*>;

bool is_like(const CallStep& a, const CallStep& b, Likeness likeness);

// Makes each frame's step once.
class StepTable {
 public:
  // The functions that either report passes over. 0.1.0 took wrappers and test frameworks for the user's code.
  using Foreign = std::set<std::string, std::less<>>;
  static void add_foreign(const Trace& trace, Foreign& foreign);

  explicit StepTable(Foreign foreign = {}) : foreign_(std::move(foreign)) {}

  const CallStep& step_of(const Frame& frame);

 private:
  Foreign foreign_;
  std::unordered_map<Frame, CallStep> steps_;
};

class CallPath {
 public:
  // The table must outlive this.
  CallPath(const Trace* trace, StepTable& table);

  [[nodiscard]] bool has_site() const { return site_ != nullptr; }
  [[nodiscard]] const std::string& site_function() const { return site_->name; }
  // The functions that another report may have for this one's site: wrappers here, and those that tail calls hide.
  [[nodiscard]] const std::set<std::string>& other_sites() const { return other_sites_; }
  // Nearest first.
  [[nodiscard]] const CallSteps& callers() const { return callers_; }
  // The site and its callers, and the same from each frame that another report may have for the site. Where one path
  // continues another, two of these lie along each other.
  [[nodiscard]] std::vector<CallSteps> from_each_site(const std::set<std::string>& wrappers) const;

  // For two whose sites are known to be the same line.
  [[nodiscard]] bool has_callers_of(const CallPath& other, Likeness likeness) const;
  // For two of which one has its site further out than the other.
  [[nodiscard]] bool continues(const CallPath& other, Likeness likeness) const;

 private:
  static bool lies_along(const CallSteps& steps, const CallSteps& others, Likeness likeness);
  [[nodiscard]] CallSteps steps_after(size_t skipped) const;
  [[nodiscard]] bool leads_to_site_of(const CallPath& outer, Likeness likeness) const;

  const CallStep* site_ = nullptr;
  CallSteps outer_frames_;
  CallSteps callers_;  // of those, the ones that count
  std::set<std::string> other_sites_;
};

}  // namespace gpuleak::report
