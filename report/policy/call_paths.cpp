#include "report/policy/call_paths.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/format/text_tools.h"
#include "report/policy/landmarks.h"
#include "report/symbolise/names.h"
#include "report/symbolise/rust_names.h"

namespace gpuleak::report {

const Trace* leading_trace(const Stacks& stacks) {
  return stacks.offending && (stacks.offending->site || !stacks.acquired) ? stacks.offending.get()
                                                                          : stacks.acquired.get();
}

void StepTable::add_foreign(const Trace& trace, Foreign& foreign) {
  for (const Frame& frame : trace.frames) {
    if (frame.role == Role::test || (frame.role == Role::allocator && !frame.library.empty()))
      foreign.insert(frame.function);
  }
}

const CallStep& StepTable::step_of(const Frame& frame) {
  const auto [known, added] = steps_.try_emplace(frame);
  // 0.1.0 took most of Rust's library for the application.
  if (added)
    known->second = {&known->first, lasting_name(frame.function), stored_code(frame),
                     foreign_.contains(frame.function) || is_rust_library(frame.function, frame.file)};
  return known->second;
}

CallPath::CallPath(const Trace* trace, StepTable& table) {
  if (trace == nullptr) return;
  if (!trace->site) {
    const auto runner = std::ranges::find(trace->frames, Role::test, &Frame::role);
    if (runner != trace->frames.end()) other_sites_.insert(table.step_of(*runner).name);
    return;
  }
  site_ = &table.step_of(*trace->site_frame());
  outer_frames_.reserve(trace->frames.size() - *trace->site - 1);
  for (size_t i = 0; i < trace->frames.size(); ++i) {
    const Frame& frame = trace->frames[i];
    if (i < *trace->site && frame.role == Role::allocator) other_sites_.insert(table.step_of(frame).name);
    if (i <= *trace->site || frame.role > Role::package) continue;
    if (const CallStep& step = table.step_of(frame); !step.is_foreign) outer_frames_.push_back(&step);
  }
  const auto on_stack =
      std::ranges::find(outer_frames_, false, [](const CallStep* step) { return step->frame->recovered; });
  if (site_->frame->recovered && on_stack != outer_frames_.end()) other_sites_.insert((*on_stack)->name);
  callers_ = steps_after(0);
}

// Recursion goes to another depth in each run, so a function counts once. Code without symbols has nothing to go by.
CallSteps CallPath::steps_after(size_t skipped) const {
  CallSteps steps;
  steps.reserve(outer_frames_.size() - skipped);
  const CallStep* site = skipped == 0 ? site_ : outer_frames_[skipped - 1];
  for (size_t i = skipped; i < outer_frames_.size(); ++i) {
    const std::string& function = outer_frames_[i]->frame->function;
    const auto is_same = [&](const CallStep* step) { return step->frame->function == function; };
    if (!function.empty() && !is_same(site) && std::ranges::none_of(steps, is_same)) steps.push_back(outer_frames_[i]);
  }
  return steps;
}

std::vector<CallSteps> CallPath::from_each_site(const std::set<std::string>& wrappers) const {
  if (!has_site()) return std::vector<CallSteps>(other_sites_.empty() ? 0 : 1);
  std::vector<CallSteps> all;
  for (size_t skipped = 0; skipped <= outer_frames_.size(); ++skipped) {
    const CallStep* site = skipped == 0 ? site_ : outer_frames_[skipped - 1];
    CallSteps& steps = all.emplace_back(steps_after(skipped));
    steps.insert(steps.begin(), site);
    if (!site->frame->recovered && !wrappers.contains(site->name)) break;
  }
  return all;
}

// The copies that a compiler makes of a line are one step.
std::string CallStep::essence(Likeness likeness) const {
  const uint64_t position = frame->file.empty() ? frame->offset : frame->line;
  const Standing standing = frame->standing.value_or(Standing());
  return fmt::format("{}\n{}\n{}\n{}\n{} {} {} {} {} {} {}", file_name(frame->file), name, code, standing.scope,
                     frame->file.empty(), frame->standing.has_value(), frame->recovered, standing.repeats,
                     standing.index, standing.of, likeness == Likeness::unmoved ? position : 0);
}

bool is_like(const CallStep& a, const CallStep& b, Likeness likeness) {
  const Frame& one = *a.frame;
  const Frame& other = *b.frame;
  const bool have_lines = !one.file.empty() && !other.file.empty();
  if (likeness == Likeness::unmoved && (have_lines ? one.line != other.line : one.offset != other.offset)) return false;
  if (have_lines && file_name(one.file) != file_name(other.file)) return false;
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
bool CallPath::lies_along(const CallSteps& steps, const CallSteps& others, Likeness likeness) {
  auto next = others.begin();
  for (const CallStep* step : steps) {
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
  return lies_along(callers_, other.callers_, likeness) || lies_along(other.callers_, callers_, likeness);
}

bool CallPath::leads_to_site_of(const CallPath& outer, Likeness likeness) const {
  const bool folded_there = outer.other_sites_.contains(site_->name);
  if (!folded_there && !site_->frame->recovered) return false;
  for (size_t i = 0; i < outer_frames_.size(); ++i) {
    const CallStep& step = *outer_frames_[i];
    if (is_like(step, *outer.site_, std::min(likeness, Likeness::same_text))) {
      const CallSteps own = steps_after(i + 1);
      return lies_along(own, outer.callers_, likeness) || lies_along(outer.callers_, own, likeness);
    }
    if (!step.frame->recovered && !outer.other_sites_.contains(step.name)) break;
  }
  return false;
}

bool CallPath::continues(const CallPath& other, Likeness likeness) const {
  // 0.1.0 blamed the test framework for a call that left no frame.
  if (has_site() != other.has_site())
    return has_site() ? other.other_sites_.contains(site_->name) : other_sites_.contains(other.site_->name);
  return has_site() && (leads_to_site_of(other, likeness) || other.leads_to_site_of(*this, likeness));
}

}  // namespace gpuleak::report
