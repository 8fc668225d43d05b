#include "search.hpp"

namespace ferry::prove {

namespace {

/// The launches once for each size of sub-group.
std::vector<launches> with_each_lane_count(const kernel& code, launches covered) {
  const bool own = asks_about_lanes(code, 0), users = asks_about_lanes(code, 1);
  if (!own && !users) return {covered};
  std::vector<launches> all;
  for (const unsigned lanes : lane_counts) {
    if (lanes != detail::warp_size && lanes != 1 && code.only_tests_for_warps()) continue;
    covered.lanes = {lanes, lanes};
    all.push_back(covered);
    covered.lanes = {1, lanes};
    if (own && users && lanes != 1) all.push_back(covered);
  }
  return all;
}

class search {
public:
  explicit search(const kernel& code) : code_(code) {}

  /// Returns the attempt that failed, if any did.
  std::unique_ptr<attempt> first_failure(const launches& covered, std::vector<invariant>& hopeless) {
    for (const launches& some : with_each_lane_count(code_, covered)) {
      auto one = std::make_unique<attempt>(code_, some, goal::everything);
      // What was false of like launches is mostly false of these, but not always.
      if (hopeless.empty() || !one->prove(hopeless)) {
        hopeless.clear();
        if (!one->prove(hopeless)) return one;
      }
      has_equal_writes |= one->has_equal_writes();
    }
    return nullptr;
  }

  static verdict explain(attempt& failed, const launches& covered) {
    std::optional<witness> race = failed.find_witness();
    return race ? verdict{covered, race} : throw undecided(failed.reason());
  }

  verdict run() {
    launches covered = all_launches(code_);
    covered.wraps = false;
    auto ideal = std::make_unique<attempt>(code_, covered, goal::everything);
    if (!proves(*ideal)) {
      if (shows(goal::writes, covered) || !infer(covered)) return explain(*ideal, covered);
      ideal = std::make_unique<attempt>(code_, covered, goal::everything);
      if (!proves(*ideal)) return explain(*ideal, covered);
    }
    covered.wraps = true;
    return bound_for_wrapping(covered, ideal->used_scalars());
  }

  bool has_equal_writes = false;

private:
  static bool proves(attempt& one, std::vector<invariant> hopeless = {}) { return one.prove(hopeless); }
  bool shows(goal wanted, const launches& covered, const std::vector<invariant>& hopeless = {}) const {
    attempt one(code_, covered, wanted);
    return proves(one, hopeless);
  }
  bool is_roomy(const launches& covered, wide size) const {
    return attempt(code_, covered, goal::everything).covers_launch_of(size);
  }

  /// The usual shapes of groups, from the largest.
  static std::vector<by_axis<wide>> shapes_for(const launches& covered) {
    if (covered.group_size[2].high > 1) return {{16, 8, 8}, {8, 8, 8}, {4, 4, 4}};
    if (covered.group_size[1].high > 1)
      return {{32, 32, 1}, {32, 16, 1}, {32, 8, 1}, {16, 16, 1}, {32, 4, 1}, {8, 8, 1}};
    return {{512, 1, 1}, {256, 1, 1}, {128, 1, 1}, {64, 1, 1}, {32, 1, 1}, {16, 1, 1}};
  }

  /// Narrows the launches, and returns whether anything helped.
  bool infer(launches& covered) const {
    launches narrow = covered;
    // A precondition that leaves only tiny launches, or none, would prove anything.
    constexpr wide roomy_size = 32;
    for (const precondition& one : guess_preconditions(code_)) {
      narrow.preconditions.push_back(one);
      if (!is_roomy(narrow, roomy_size)) narrow.preconditions.pop_back();
    }
    const std::vector<precondition> constant = guess_constant_preconditions(code_);
    narrow.preconditions.insert(narrow.preconditions.begin(), constant.begin(), constant.end());
    // A size of group is a likelier intent than a stride that bounds the whole launch.
    launches fixed = narrow;
    std::erase_if(fixed.preconditions,
                  [](const precondition& one) { return one.bounded != precondition::subject::one && !one.is_squared; });
    const bool are_fewer = fixed.preconditions.size() < narrow.preconditions.size();
    if (are_fewer && !shows(goal::writes_alone, fixed) && fix_group_size(fixed))
      narrow = fixed;
    else if (!shows(goal::writes_alone, narrow) && !fix_group_size(narrow))
      return false;

    // What is false of the narrowest launches is false of all.
    std::vector<invariant> hopeless;
    const goal wanted = attempt(code_, narrow, goal::writes).prove(hopeless) ? goal::writes : goal::writes_alone;
    for (std::size_t i = 0; i < narrow.preconditions.size();) {
      launches wider = narrow;
      wider.preconditions.erase(wider.preconditions.begin() + i);
      if (shows(wanted, wider, hopeless))
        narrow = wider;
      else
        ++i;
    }
    covered = narrow;
    return true;
  }

  /// A kernel of items may be written for one size of group, which only its launch knows.
  bool fix_group_size(launches& covered) const {
    if (code_.kind != detail::launch_kind::items) return false;
    for (const by_axis<wide>& shape : shapes_for(covered)) {
      launches fixed = covered;
      for (unsigned axis = 0; axis < axes; ++axis)
        if (!covered.group_size[axis].is_one_value()) fixed.group_size[axis] = {shape[axis], shape[axis]};
      if (!is_roomy(fixed, 1) || !shows(goal::writes_alone, fixed)) continue;
      covered = fixed;
      return true;
    }
    return false;
  }

  /// The real proof, with the loosest bounds under which no wrapping around does harm.
  verdict bound_for_wrapping(const launches& unbounded, const std::set<std::size_t>& used) {
    constexpr std::pair<unsigned, unsigned> bits_of_sizes_and_scalars[] = {{64, 64}, {30, 30}, {24, 64}, {20, 30},
                                                                           {20, 20}, {15, 15}, {10, 10}};
    std::unique_ptr<attempt> failed;
    launches covered = unbounded;
    for (const auto& [size_bits, scalar_bits] : bits_of_sizes_and_scalars) {
      covered = unbounded;
      const auto bound = [](range& values, unsigned bits) {
        values = {std::max(values.low, -(wide{1} << bits)), std::min(values.high, wide{1} << bits)};
      };
      for (range& groups : covered.groups) bound(groups, size_bits);
      for (const std::size_t number : used)
        if (code_.scalars[number].is_integer) bound(covered.scalars[number], scalar_bits);
      has_equal_writes = false;
      std::vector<invariant> hopeless;
      failed = first_failure(covered, hopeless);
      if (failed) continue;
      if (!is_roomy(covered, 1)) throw undecided("no launch was found that meets the preconditions of its proof");
      return {covered, {}, has_equal_writes};
    }
    return explain(*failed, covered);
  }

  const kernel& code_;
};

} // namespace

bool asks_about_lanes(const kernel& code, unsigned whose) {
  return std::ranges::any_of(
      std::array{input::sub_group_size, input::sub_group_items, input::sub_group_id, input::lane_id},
      [&](input::kind_type what) { return code.asks(what, whose); });
}

verdict decide_for(const kernel& code, const std::vector<launches>& traced) {
  // One launch may be undecided, and another have a race.
  std::optional<std::string> reason;
  search each(code);
  std::vector<invariant> hopeless;
  for (const launches& one : traced)
    if (const std::unique_ptr<attempt> failed = each.first_failure(one, hopeless)) {
      if (std::optional<witness> race = failed->find_witness()) return {one, race};
      if (reason) break;
      reason = failed->reason();
    }
  return reason ? throw undecided(*reason) : verdict{traced.front(), {}, each.has_equal_writes};
}

verdict decide(const kernel& code) { return search(code).run(); }

} // namespace ferry::prove
