// The kernels' code. A round has three steps, with a barrier or the end of a launch after each:
//
//   plan    Each bad triangle of the worklist chooses a vertex, and claims its cavity with a priority.
//   decide  A plan wins if no triangle in its cavity, or next to it, has a higher claim.
//   insert  Each winner replaces its cavity with a fan, and lists the bad triangles of that.
//
// Only the last step changes the mesh. No item waits for another, and the highest claim of a round always wins.
// No cavity is stored, so one may have any size: each step goes round it again, and the claims mark it for the last
// two.
#pragma once

#include "rules.hpp"

#include <ferry/atomic.hpp>

namespace meshes {

struct plan {
  point at;
  std::uint64_t priority;
  edge home; ///< `none` if the plan was given up.
  std::uint32_t cuts;

  target aim() const { return {at, home, cuts != 0}; }
};

/// Each winner adds a vertex and a triangle. One that does not cut adds a second triangle, after all the first ones.
struct winner {
  std::uint32_t plan;
  std::uint32_t second; ///< Its place among those that do, or `none`.
};

/// What one round has done. Each round has its own, so none is ever cleared.
struct alignas(32) tally {
  std::uint32_t plans, winners;
  std::uint32_t seconds;  ///< The winners that add a second triangle.
  std::uint32_t listed;   ///< Besides those that had plans, which stay in the worklist.
  std::uint32_t too_fine; ///< One more than a vertex near which no other could be placed, or 0.
};

/// Where a round starts. Round 0 only fills the worklist.
struct progress {
  std::uint32_t round, listed;
  id vertices, triangles;

  progress after(const tally& done) const {
    return {round + 1, done.plans + done.listed, vertices + done.winners, triangles + done.winners + done.seconds};
  }
};

/// From its highest bits down, a priority has the round, which outbids all older claims; a hash of the bad triangle's
/// position, which scatters the winners and does not depend on the order of any list; the triangle, which makes it
/// unique; and a bit for a cut, which outbids what the plan claimed before it found that it had to cut.
inline constexpr unsigned round_bits = 10, hash_bits = 25, triangle_bits = 28;
inline constexpr std::uint32_t most_rounds = 1U << round_bits; ///< Then the claims must be cleared.
static_assert(most_triangles <= 1U << triangle_bits && round_bits + hash_bits + triangle_bits + 1 == 64);

inline std::uint64_t priority_of(const mesh_view& m, std::uint32_t round, id t) {
  constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  std::uint64_t hash = 0;
  for (const id corner : m.triangles[t].corners)
    for (const double coordinate : {m.points[corner].x, m.points[corner].y})
      hash = (hash ^ hash >> 32 ^ std::bit_cast<std::uint64_t>(coordinate)) * golden_ratio;
  hash = (hash ^ hash >> 32) * golden_ratio >> (64 - hash_bits);
  return ((std::uint64_t{round} << hash_bits | hash) << triangle_bits | t) << 1;
}

inline id triangle_with(std::uint64_t priority) { return (priority >> 1) % (1U << triangle_bits); }

/// Takes a counter's next number. As all add 1, NVIDIA's compiler makes one operation of those of a whole warp.
inline std::uint32_t take(std::uint32_t& counter) {
  return std::atomic_ref(counter).fetch_add(1, std::memory_order_relaxed);
}

/// The device's memory. Each list has room for all triangles, and holds none twice.
struct rounds {
  mesh_view m;
  quality wanted;
  std::span<id> worklist;
  std::span<std::uint8_t> is_listed;
  std::span<plan> plans;
  std::span<winner> winners;
  std::span<tally> tallies;

  void start(id t) const {
    m.triangles[t].claim = 0;
    is_listed[t] = is_bad(m, wanted, t);
    if (is_listed[t]) worklist[take(tallies[0].listed)] = t;
  }

  void make_plan(const progress& now, std::size_t i) const {
    const id t = worklist[i];
    if (!is_bad(m, wanted, t)) {
      is_listed[t] = false;
      return;
    }
    // Taken early, while neighbouring items still run together, so that their plans stay neighbours.
    const std::uint32_t slot = take(tallies[now.round].plans);
    const std::uint64_t priority = priority_of(m, now.round, t);
    target aim = centre_of(m, t);
    tour_end end;
    do {
      if (end.encroached != none) aim = {aim.at, end.encroached, true};
      if (aim.cuts) aim = cut_of(m, aim.home);
      if (aim.home == none) {
        ferry::fetch_max(tallies[now.round].too_fine, m.triangles[t].corners[0] + 1, std::memory_order_relaxed);
        break;
      }
      end = claim_cavity(aim, priority + aim.cuts);
    } while (end.encroached != none);
    plans[slot] = {aim.at, priority + aim.cuts, end.is_outbid ? none : aim.home, aim.cuts};
  }

  void decide(const progress& now, std::size_t i) const {
    const plan& mine = plans[i];
    worklist[i] = triangle_with(mine.priority);
    if (mine.home == none || !has_highest_claim(mine.home, mine.priority)) return;
    tally& done = tallies[now.round];
    const std::uint32_t slot = take(done.winners);
    winners[slot] = {static_cast<std::uint32_t>(i), mine.cuts ? none : take(done.seconds)};
  }

  /// Whether the winners may go ahead. It reads nothing that they change.
  bool can_insert(const progress& now, const tally& done) const {
    return done.too_fine == 0 && now.triangles + done.winners + done.seconds <= m.triangles.size();
  }

  /// Starts with a fan within the home triangle, and goes round it. Where a blade of the fan faces a triangle of the
  /// cavity, the two become two blades. Until a blade is finished, its last twin holds the blade after it.
  void insert(const progress& now, std::size_t i) const {
    const plan mine = plans[winners[i].plan];
    const id v = now.vertices + i;
    m.points[v] = mine.at;
    m.sides[v] = side_of(m, mine.aim());

    tally& done = tallies[now.round];
    const id second = mine.cuts ? none : now.triangles + done.winners + winners[i].second;
    const id first = open_fan(mine.home, v, now.triangles + i, second);
    edge behind = none;
    for (id blade = first; blade != none;) {
      const edge outside = m.twin(edge_of(blade, 1));
      if (outside != none && m.triangles[triangle_of(outside)].claim == mine.priority) {
        absorb(blade, outside);
        continue;
      }
      m.join(edge_of(blade, 1), outside);
      m.join(edge_of(blade, 0), behind);
      list_if_bad(done, blade);
      behind = edge_of(blade, 2);
      blade = m.twin(behind);
    }
    if (!mine.cuts) m.join(edge_of(first, 0), behind);
  }

private:
  /// Why a tour stopped early, if it did.
  struct tour_end {
    edge encroached = none;
    bool is_outbid = false;
  };

  /// A cavity has no vertex inside, so a tour that turns into each of its triangles, and past all others, passes each
  /// of their edges once and comes home.
  tour_end claim_cavity(const target& aim, std::uint64_t priority) const {
    // With n vertices on a circle, n plans have the same n triangles. So a long tour ends once it has lost. Short ones
    // do not, as who wins would then depend on who came first.
    constexpr unsigned long_tour = 100;
    unsigned claimed = 0;
    edge e = aim.home;
    do {
      if (e % 4 == 0) {
        const std::atomic_ref claim(m.triangles[triangle_of(e)].claim);
        if (++claimed > long_tour && claim.load(std::memory_order_relaxed) > priority) return {.is_outbid = true};
        ferry::fetch_max(claim, priority, std::memory_order_relaxed);
      }
      const edge other = m.twin(e);
      if (other == none && !aim.cuts && encroaches(m, aim.at, e)) return {.encroached = e};
      e = next(other != none && m.circle_holds(triangle_of(other), aim.at) ? other : e);
    } while (e != aim.home);
    return {};
  }

  /// The same tour. Of two cavities that overlap or touch, the one with the lower priority meets a higher claim.
  bool has_highest_claim(edge home, std::uint64_t priority) const {
    if (m.triangles[triangle_of(home)].claim != priority) return false;
    edge e = home;
    do {
      const edge other = m.twin(e);
      const std::uint64_t claim = other == none ? 0 : m.triangles[triangle_of(other)].claim;
      if (claim > priority) return false;
      e = next(claim == priority ? other : e);
    } while (e != home);
    return true;
  }

  void set_blade(id blade, std::array<id, 3> corners, edge outside, id following) const {
    m.triangles[blade].corners = corners;
    m.triangles[blade].twins = {none, outside, following};
  }

  /// A blade for each edge of the home triangle, but for `home` if there is no `second`. Returns the first.
  id open_fan(edge home, id v, id fresh, id second) const {
    const edge ab = home, bc = next(ab), ca = previous(ab);
    const id a = m.origin(ab), b = m.origin(bc), c = m.origin(ca);
    const edge beyond_ab = m.twin(ab), beyond_bc = m.twin(bc), beyond_ca = m.twin(ca);
    set_blade(triangle_of(ab), {v, b, c}, beyond_bc, fresh);
    set_blade(fresh, {v, c, a}, beyond_ca, second);
    if (second != none) set_blade(second, {v, a, b}, beyond_ab, none);
    return triangle_of(ab);
  }

  void absorb(id blade, edge outside) const {
    const auto [v, from, to] = m.triangles[blade].corners;
    const id apex = m.origin(previous(outside)), following = m.twin(edge_of(blade, 2));
    const edge before_apex = m.twin(next(outside)), after_apex = m.twin(previous(outside));
    set_blade(blade, {v, from, apex}, before_apex, triangle_of(outside));
    set_blade(triangle_of(outside), {v, apex, to}, after_apex, following);
  }

  void list_if_bad(tally& done, id t) const {
    if (is_listed[t] || !is_bad(m, wanted, t)) return;
    is_listed[t] = true;
    worklist[done.plans + take(done.listed)] = t;
  }
};

} // namespace meshes
