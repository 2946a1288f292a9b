#include "report/policy/path_index.h"

#include <algorithm>

namespace gpuleak::report {
namespace {

void sort_without_repeats(std::vector<uint32_t>& numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
}

// Two steps that are alike share one of these.
std::vector<std::string_view> name_and_scope(const CallStep& step) {
  const std::optional<Standing>& standing = step.frame->standing;
  if (!standing || standing->scope.empty() || standing->scope == step.name) return {step.name};
  return {step.name, standing->scope};
}

}  // namespace

PathIndex::Classes PathIndex::classes_of(const CallSteps& steps) {
  Classes classes;
  classes.reserve(steps.size());
  for (const CallStep* step : steps) {
    const auto [known, added] = class_of_.try_emplace(step);
    if (added) {
      known->second =
          classes_.try_emplace(step->essence(likeness_), static_cast<Class>(examples_.size())).first->second;
      if (known->second == examples_.size()) examples_.push_back(step);
    }
    classes.push_back(known->second);
  }
  return classes;
}

PathIndex::Group PathIndex::add(const CallSteps& steps) {
  return groups_.try_emplace(classes_of(steps), static_cast<Group>(groups_.size())).first->second;
}

std::vector<PathIndex::Group> PathIndex::equal_to(const CallSteps& steps) {
  const auto found = groups_.find(classes_of(steps));
  if (found == groups_.end()) return {};
  return {found->second};
}

void PathIndex::build_tree() {
  tree_.emplace_back();
  nodes_.resize(examples_.size());
  for (const auto& [classes, group] : groups_) {
    Node at = 0;
    for (const Class step : classes) {
      // The paths come sorted, so only the last child can be this step's.
      if (tree_[at].children.empty() || tree_[at].children.back().first != step) {
        tree_[at].children.emplace_back(step, static_cast<Node>(tree_.size()));
        nodes_[step].push_back(static_cast<Node>(tree_.size()));
        tree_.emplace_back();
      }
      at = tree_[at].children.back().second;
    }
    tree_[at].group = group;
  }
  for (auto node = static_cast<Node>(tree_.size()); node-- > 0;) {
    Branch& branch = tree_[node];
    branch.end = branch.children.empty() ? node + 1 : tree_[branch.children.back().second].end;
  }
  for (Class step = 0; step < nodes_.size(); ++step) {
    if (nodes_[step].empty()) continue;
    for (const std::string_view key : name_and_scope(*examples_[step])) by_name_or_scope_.emplace(key, step);
  }
}

const PathIndex::Classes& PathIndex::classes_like(const CallStep& step) {
  const auto [known, added] = like_.try_emplace(&step);
  Classes& classes = known->second;
  if (!added) return classes;
  for (const std::string_view key : name_and_scope(step)) {
    for (auto [at, last] = by_name_or_scope_.equal_range(key); at != last; ++at) {
      const CallStep& example = *examples_[at->second];
      // Beside a step without a line it is the offset that has not moved, and a class has several.
      const bool by_offset = step.frame->file.empty() && !example.frame->file.empty();
      if (is_like(step, example, by_offset ? std::max(likeness_, Likeness::same_text) : likeness_))
        classes.push_back(at->second);
    }
  }
  sort_without_repeats(classes);
  return classes;
}

void PathIndex::add_groups_below(Node node, std::vector<Group>& found) const {
  for (Node below = node; below < tree_[node].end; ++below) {
    if (const std::optional<Group>& group = tree_[below].group) found.push_back(*group);
  }
}

// Those that have each of the steps in turn, for as long as they go on.
void PathIndex::find_with_more_frames(const std::vector<const Classes*>& steps, std::vector<Group>& found) const {
  std::vector<Node> reached{0};
  std::vector<Node> next;
  for (size_t i = 0; !reached.empty(); ++i) {
    Node covered = 0;
    for (const Node node : reached) {
      const Branch& branch = tree_[node];
      if (branch.group) found.push_back(*branch.group);
      if (node < covered) continue;
      covered = branch.end;
      if (i == steps.size()) {
        add_groups_below(node, found);
        continue;
      }
      for (const Class step : *steps[i]) {
        const std::vector<Node>& nodes = nodes_[step];
        for (auto at = std::ranges::upper_bound(nodes, node); at != nodes.end() && *at < branch.end; ++at)
          next.push_back(*at);
      }
    }
    std::ranges::sort(next);
    reached.swap(next);
    next.clear();
  }
}

// Those whose own steps are among these in turn, for as long as these go on.
void PathIndex::find_with_fewer_frames(const std::vector<const Classes*>& steps, std::vector<Group>& found) const {
  std::vector<std::pair<Node, size_t>> pending{{0, 0}};  // with the first step that is left
  std::vector<Node> entered;
  while (!pending.empty()) {
    const auto [node, first] = pending.back();
    pending.pop_back();
    const Branch& branch = tree_[node];
    if (branch.group) found.push_back(*branch.group);
    entered.clear();
    for (size_t i = first; i < steps.size(); ++i) {
      for (const Class step : *steps[i]) {
        const auto child = std::ranges::lower_bound(branch.children, std::pair<Class, Node>(step, 0));
        if (child == branch.children.end() || child->first != step) continue;
        if (i + 1 == steps.size()) {
          add_groups_below(child->second, found);
        } else if (std::ranges::count(entered, child->second) == 0) {
          entered.push_back(child->second);
          pending.emplace_back(child->second, i + 1);
        }
      }
    }
  }
}

std::vector<PathIndex::Group> PathIndex::similar_to(const CallSteps& steps) {
  if (tree_.empty()) build_tree();
  std::vector<const Classes*> like;
  like.reserve(steps.size());
  for (const CallStep* step : steps) like.push_back(&classes_like(*step));
  std::vector<Group> found;
  find_with_more_frames(like, found);
  find_with_fewer_frames(like, found);
  sort_without_repeats(found);
  return found;
}

}  // namespace gpuleak::report
