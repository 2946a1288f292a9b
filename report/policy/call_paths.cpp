#include "report/policy/call_paths.h"

#include <algorithm>

#include "report/format/text_tools.h"
#include "report/policy/landmarks.h"
#include "report/symbolise/names.h"

namespace gpuleak::report {

const Trace* leading_trace(const Stacks& stacks) {
  return stacks.offending && (stacks.offending->site || !stacks.acquired) ? stacks.offending.get()
                                                                          : stacks.acquired.get();
}

void CallPath::add_foreign(const Trace& trace, Foreign& foreign) {
  for (const Frame& frame : trace.frames) {
    if (frame.role == Role::test || (frame.role == Role::allocator && !frame.library.empty()))
      foreign.insert(frame.function);
  }
}

CallPath::Step CallPath::step_of(const Frame& frame) {
  return {&frame, lasting_name(frame.function), stored_code(frame)};
}

CallPath::CallPath(const Trace* trace, const Foreign& foreign) {
  if (trace == nullptr) return;
  const auto runner = std::ranges::find(trace->frames, Role::test, &Frame::role);
  if (!trace->site && runner != trace->frames.end()) other_sites_.insert(lasting_name(runner->function));
  if (!trace->site) return;
  site_ = step_of(*trace->site_frame());
  for (size_t i = 0; i < trace->frames.size(); ++i) {
    const Frame& frame = trace->frames[i];
    if (i < *trace->site && frame.role == Role::allocator) other_sites_.insert(lasting_name(frame.function));
    if (i > *trace->site && frame.role <= Role::package && !foreign.contains(frame.function))
      callers_.push_back(step_of(frame));
  }
  const auto on_stack = std::ranges::find(callers_, false, [](const Step& step) { return step.frame->recovered; });
  if (site_.frame->recovered && on_stack != callers_.end()) other_sites_.insert(on_stack->name);
}

// Recursion goes to another depth in each run, so a function counts once. Code without symbols has nothing to go by.
CallPath::Steps CallPath::steps_after(size_t skipped) const {
  Steps steps;
  const Step& site = skipped == 0 ? site_ : callers_[skipped - 1];
  for (size_t i = skipped; i < callers_.size(); ++i) {
    const std::string& function = callers_[i].frame->function;
    const auto is_same = [&](const Step* step) { return step->frame->function == function; };
    if (!function.empty() && !is_same(&site) && std::ranges::none_of(steps, is_same)) steps.push_back(&callers_[i]);
  }
  return steps;
}

std::vector<const Frame*> CallPath::callers() const {
  std::vector<const Frame*> frames;
  for (const Step* step : steps_after(0)) frames.push_back(step->frame);
  return frames;
}

bool CallPath::is_like(const Step& a, const Step& b, Likeness likeness) {
  const Frame& one = *a.frame;
  const Frame& other = *b.frame;
  const bool have_lines = !one.file.empty() && !other.file.empty();
  if (have_lines && file_name(one.file) != file_name(other.file)) return false;
  if (likeness == Likeness::unmoved && (have_lines ? one.line != other.line : one.offset != other.offset)) return false;
  if (a.code.empty() || b.code.empty()) return a.name == b.name;
  if (!one.standing || !other.standing) return a.name == b.name && a.code == b.code;
  const Standing& here = *one.standing;
  const Standing& there = *other.standing;
  // Test frameworks number their functions, and compilers name regions and lambdas as they like.
  const bool same_function = a.name == b.name || (!here.scope.empty() && here.scope == there.scope);
  if (a.code == b.code && here.repeats == there.repeats) return same_function;
  return likeness == Likeness::edited && a.name == b.name && here.of != 0 && here.of == there.of &&
         here.index == there.index;
}

// Either may end first, as a worker thread's stack does. `others` may have frames that a tail call has cost `steps`,
// which shows in the very same line calling further out.
bool CallPath::lies_along(const Steps& steps, const Steps& others, Likeness likeness) {
  auto next = others.begin();
  for (const Step* step : steps) {
    if (next == others.end()) return true;
    if (!is_like(*step, **next, likeness)) {
      const Likeness strictly = std::min(likeness, Likeness::same_text);
      while (next != others.end() && !is_like(*step, **next, strictly)) {
        if (step->code.empty() && !(*next)->frame->recovered) return false;
        ++next;
      }
      if (next == others.end()) return false;
    }
    ++next;
  }
  return true;
}

bool CallPath::has_callers_of(const CallPath& other, Likeness likeness) const {
  const Steps own = steps_after(0);
  const Steps others = other.steps_after(0);
  return lies_along(own, others, likeness) || lies_along(others, own, likeness);
}

bool CallPath::leads_to_site_of(const CallPath& outer, Likeness likeness) const {
  const bool folded_there = outer.other_sites_.contains(site_.name);
  if (!folded_there && !site_.frame->recovered) return false;
  for (size_t i = 0; i < callers_.size(); ++i) {
    if (is_like(callers_[i], outer.site_, std::min(likeness, Likeness::same_text))) {
      const Steps own = steps_after(i + 1);
      const Steps others = outer.steps_after(0);
      return lies_along(own, others, likeness) || lies_along(others, own, likeness);
    }
    if (!callers_[i].frame->recovered && !outer.other_sites_.contains(callers_[i].name)) break;
  }
  return false;
}

bool CallPath::continues(const CallPath& other, Likeness likeness) const {
  // 0.1.0 blamed the test framework for a call that left no frame.
  if (has_site() != other.has_site())
    return has_site() ? other.other_sites_.contains(site_.name) : other_sites_.contains(other.site_.name);
  return has_site() && (leads_to_site_of(other, likeness) || other.leads_to_site_of(*this, likeness));
}

}  // namespace gpuleak::report
