// Finds, among very many call paths, those that may be the same as another. CallPath has the last word.
#pragma once
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "report/policy/call_paths.h"

namespace gpuleak::report {

class PathIndex {
 public:
  // Numbers a group of paths that this likeness cannot tell apart.
  using Group = uint32_t;

  explicit PathIndex(Likeness likeness) : likeness_(likeness) {}

  // All paths are added before the first is looked for. Groups are numbered from 0, as they come.
  Group add(const CallSteps& steps);

  // The group that it would be in itself, if there is one.
  std::vector<Group> equal_to(const CallSteps& steps);
  // Every group of which it has the callers, and seldom another.
  std::vector<Group> similar_to(const CallSteps& steps);

 private:
  using Class = uint32_t;  // of steps that this likeness cannot tell apart
  using Classes = std::vector<Class>;
  using Node = uint32_t;

  // The paths that start alike. Nodes are numbered depth first, so those below one are a range.
  struct Branch {
    Node end = 0;
    std::optional<Group> group;                    // that ends here
    std::vector<std::pair<Class, Node>> children;  // sorted
  };

  Classes classes_of(const CallSteps& steps);
  void build_tree();
  const Classes& classes_like(const CallStep& step);
  void add_groups_below(Node node, std::vector<Group>& found) const;
  void find_with_more_frames(const std::vector<const Classes*>& steps, std::vector<Group>& found) const;
  void find_with_fewer_frames(const std::vector<const Classes*>& steps, std::vector<Group>& found) const;

  Likeness likeness_;
  std::map<Classes, Group> groups_;
  std::unordered_map<std::string, Class> classes_;  // by CallStep::essence
  std::unordered_map<const CallStep*, Class> class_of_;
  CallSteps examples_;  // by class

  std::vector<Branch> tree_;
  std::vector<std::vector<Node>> nodes_;  // by class, sorted
  std::unordered_multimap<std::string_view, Class> by_name_or_scope_;
  std::unordered_map<const CallStep*, Classes> like_;
};

}  // namespace gpuleak::report
