#include "report/policy/path_matcher.h"

#include <map>

#include "report/policy/path_index.h"

namespace gpuleak::report {
namespace {

bool is_same_fault(const Finding& a, const Finding& b) {
  return a.kind == b.kind && a.resource == b.resource && a.owner == b.owner;
}

// How a library gets to its own faults varies, and a note accuses nobody.
bool goes_by_path(const Way& way) { return !way.is_note() && way.finding->owner == kApplication && way.finding->site; }

// An allocator's destructor was a site for 0.1.0, and now leaves none.
const CallPath& route_like(const Way& was, const Way& is) {
  const TraceRef& offending = is.path.stacks.offending;
  return offending && !offending->site && was.acquisition.has_site() ? was.acquisition : was.route;
}

struct Round {
  Likeness likeness;
  bool only_one;

  // The copies that a compiler makes of one path share it. An edited one has to be the only heir.
  [[nodiscard]] bool shares() const { return only_one && likeness != Likeness::edited; }
  [[nodiscard]] bool is_spent(const Way& was) const { return was.taken_by != nullptr && !shares(); }
  [[nodiscard]] bool is_satisfied(const Way& is) const { return only_one && !is.earlier.empty(); }

  // A note and a fault meet only when nothing better is left.
  [[nodiscard]] bool is_open(const Way& was, const Line& line, const Way& is) const {
    if (!shares()) return was.taken_by == nullptr;
    return (was.taken_by == nullptr || was.taken_by == &line) && was.is_note() == is.is_note();
  }
};

// Earlier ways, by their steps, for one round.
class WayIndex {
 public:
  explicit WayIndex(Round round) : round_(round), paths_(round.likeness) {}

  void add(Way& was, const CallSteps& steps) {
    const PathIndex::Group group = paths_.add(steps);
    if (group == groups_.size()) {
      groups_.emplace_back();
      ++groups_left_;
    }
    groups_[group].ways.push_back(&was);
  }

  // Gives it those that are open to it and the same, of the ways with such steps.
  void offer(const Line& line, Way& is, const CallSteps& steps, const auto& is_same) {
    for (const auto find : {&PathIndex::equal_to, &PathIndex::similar_to}) {
      if (groups_left_ == 0 || round_.is_satisfied(is)) return;
      for (const PathIndex::Group group : (paths_.*find)(steps)) offer(line, is, groups_[group], is_same);
    }
  }

 private:
  struct Group {
    std::vector<Way*> ways;
    size_t spent = 0;  // from the first on
  };

  void offer(const Line& line, Way& is, Group& group, const auto& is_same) {
    for (size_t i = group.spent; i < group.ways.size() && !round_.is_satisfied(is); ++i) {
      Way& was = *group.ways[i];
      if (round_.is_open(was, line, is) && is_same(was)) {
        was.taken_by = &line;
        is.earlier.push_back(&was);
      }
      if (i == group.spent && round_.is_spent(was) && ++group.spent == group.ways.size()) --groups_left_;
    }
  }

  Round round_;
  PathIndex paths_;
  std::vector<Group> groups_;
  size_t groups_left_ = 0;
};

// The earlier ways to one line's own site.
class PartnersWays {
 public:
  PartnersWays(const Line& line, Round round) : line_(line), round_(round) {}

  void offer(Way& is) {
    const bool by_path = goes_by_path(is);
    const CallSteps none;
    const auto [known, added] = by_kind_.try_emplace({by_path, is.is_note()}, round_);
    for (size_t i = 0; added && i < line_.partners.size(); ++i) {
      for (Way& was : line_.partners[i]->ways) {
        if (round_.is_open(was, line_, is)) known->second.add(was, by_path ? was.route.callers() : none);
      }
    }
    known->second.offer(line_, is, by_path ? is.route.callers() : none, [&](const Way& was) {
      return !by_path || was.route.has_callers_of(is.route, round_.likeness);
    });
  }

 private:
  const Line& line_;
  Round round_;
  std::map<std::pair<bool, bool>, WayIndex> by_kind_;
};

// The earlier ways whose site is further in or out than a later one's.
class OtherSitesWays {
 public:
  OtherSitesWays(std::deque<Line>& earlier, const std::deque<Line>& later) {
    for (Line& line : earlier) {
      for (Way& way : line.ways) {
        for (const CallPath* route : {&way.route, &way.acquisition}) add(way, *route);
      }
    }
    for (const Line& line : later) {
      for (const Way& way : line.ways) wrappers_.insert(way.route.other_sites().begin(), way.route.other_sites().end());
    }
  }

  void begin(Round round) {
    round_ = round;
    indices_.clear();
  }

  void offer(const Line& line, Way& is) {
    if (is.route.has_site()) offer(line, is, by_other_site_, is.route.site_function());
    for (const std::string& function : is.route.other_sites()) offer(line, is, by_site_, function);
  }

 private:
  using ByFunction = std::map<std::string, std::vector<Way*>>;

  void add(Way& way, const CallPath& route) {
    wrappers_.insert(route.other_sites().begin(), route.other_sites().end());
    if (!route.has_site()) return;
    by_site_[route.site_function()].push_back(&way);
    for (const std::string& function : route.other_sites()) by_other_site_[function].push_back(&way);
  }

  WayIndex& index_of(const std::vector<Way*>& ways) {
    const auto [known, added] = indices_.try_emplace(&ways, round_);
    for (size_t i = 0; added && i < ways.size(); ++i) {
      if (round_.is_spent(*ways[i])) continue;
      for (const CallPath* route : {&ways[i]->route, &ways[i]->acquisition}) {
        for (const CallSteps& steps : route->from_each_site(wrappers_)) known->second.add(*ways[i], steps);
      }
    }
    return known->second;
  }

  void offer(const Line& line, Way& is, const ByFunction& by_function, const std::string& function) {
    const auto ways = by_function.find(function);
    if (ways == by_function.end() || round_.is_satisfied(is)) return;
    for (const CallSteps& steps : is.route.from_each_site(wrappers_)) {
      index_of(ways->second).offer(line, is, steps, [&](const Way& was) {
        return is_same_fault(*was.finding, *is.finding) && route_like(was, is).continues(is.route, round_.likeness);
      });
    }
  }

  ByFunction by_site_;
  ByFunction by_other_site_;
  std::set<std::string> wrappers_;  // the other sites of both reports
  Round round_{};
  std::map<const std::vector<Way*>*, WayIndex> indices_;
};

}  // namespace

void match_paths(std::deque<Line>& earlier, std::deque<Line>& later) {
  OtherSitesWays other_sites(earlier, later);
  // Each takes one first, so that lines which are known too roughly to be told apart do not take each other's.
  for (const Round round : {Round{Likeness::unmoved, true}, Round{Likeness::same_text, true},
                            Round{Likeness::edited, true}, Round{Likeness::same_text, false}}) {
    other_sites.begin(round);
    for (Line& line : later) {
      PartnersWays partners(line, round);
      for (Way& is : line.ways) {
        if (round.is_satisfied(is)) continue;
        partners.offer(is);
        other_sites.offer(line, is);
      }
    }
  }
}

}  // namespace gpuleak::report
