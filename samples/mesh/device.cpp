#include "device.hpp"

#include "rounds.hpp"
#include "stopwatch.hpp"

#include <ferry/ferry.hpp>

namespace meshes {
namespace {

template <class T> std::span<T> all_of(ferry::buffer<T>& memory) { return memory.subspan(0); }

/// A mesh on the device, with room to grow, and the lists that the rounds need.
struct device_mesh {
  /// Copies `from`, which is on the host or the device, as far as `now` says. Each new vertex adds a triangle at least.
  device_mesh(const mesh_view& from, const progress& now, id room)
      : points(now.vertices + room - now.triangles), sides(points.size()), triangles(room), worklist(room),
        is_listed(room), plans(room), winners(room), given_vertices(from.given_vertices) {
    ferry::copy(from.points.first(now.vertices), points);
    ferry::copy(from.triangles.first(now.triangles), triangles);
    if (now.vertices > given_vertices) ferry::copy(from.sides.first(now.vertices), sides);
  }

  mesh_view view() { return {all_of(points), all_of(sides), all_of(triangles), given_vertices}; }

  rounds with(const goal& g, ferry::buffer<tally>& tallies) {
    return {view(), quality(g), all_of(worklist), all_of(is_listed), all_of(plans), all_of(winners), all_of(tallies)};
  }

  ferry::buffer<point> points;
  ferry::buffer<side> sides;
  ferry::buffer<triangle> triangles;
  ferry::buffer<id> worklist;
  ferry::buffer<std::uint8_t> is_listed;
  ferry::buffer<plan> plans;
  ferry::buffer<winner> winners;
  id given_vertices;
};

template <class T> T read_one(std::span<T> on_device, std::size_t i) {
  T value;
  ferry::copy(on_device.subspan(i, 1), std::span(&value, 1));
  return value;
}

bool goes_on(const progress& now) { return now.listed != 0 && now.round < most_rounds; }

/// Every item works out the same progress from the tallies, and so leaves the loop in the same round.
void run_persistently(const rounds& r, const progress& first, const ferry::options& options) {
  ferry::persistent(options, [r, first](ferry::grid g) {
    g.parallel_for(first.triangles, [&](std::size_t t) { r.start(t); });
    for (progress now = first.after(r.tallies[0]); goes_on(now);) {
      const tally& done = r.tallies[now.round];
      g.parallel_for(now.listed, [&](std::size_t i) { r.make_plan(now, i); });
      g.parallel_for(done.plans, [&](std::size_t i) { r.decide(now, i); });
      if (!r.can_insert(now, done)) return;
      g.parallel_for(done.winners, [&](std::size_t i) { r.insert(now, i); });
      now = now.after(done);
    }
  });
}

/// The host waits once in a round, so it launches each step for the whole worklist, of which the later two need a part.
void run_by_launches(const rounds& r, const progress& first, const ferry::options& options, device_report* timed) {
  ferry::parallel_for(first.triangles, options, [r](std::size_t t) { r.start(t); });
  for (progress now = first.after(read_one(r.tallies, 0)); goes_on(now);) {
    std::vector<ferry::event> marks;
    const auto mark = [&] {
      if (timed) marks.push_back(ferry::default_queue().record());
    };
    mark();
    ferry::parallel_for(now.listed, options, [r, now](std::size_t i) { r.make_plan(now, i); });
    mark();
    ferry::parallel_for(now.listed, options, [r, now](std::size_t i) {
      if (i < r.tallies[now.round].plans) r.decide(now, i);
    });
    mark();
    ferry::parallel_for(now.listed, options, [r, now](std::size_t i) {
      const tally& done = r.tallies[now.round];
      if (i < done.winners && r.can_insert(now, done)) r.insert(now, i);
    });
    mark();
    const tally done = read_one(r.tallies, now.round);
    for (std::size_t step = 0; step + 1 < marks.size(); ++step) {
      const double seconds = std::chrono::duration<double>(ferry::elapsed(marks[step], marks[step + 1])).count();
      timed->in_steps[step] += seconds;
      if (done.plans < device_report::small_round) timed->in_small_rounds += seconds;
    }
    if (!r.can_insert(now, done)) return;
    now = now.after(done);
  }
}

enum class outcome { finished, out_of_rounds, out_of_room };

/// Follows the tallies, as the items did, to where the rounds stopped.
outcome catch_up(const rounds& r, std::span<const tally> tallies, progress& now, device_report& report) {
  for (now = now.after(tallies[0]); goes_on(now); now = now.after(tallies[now.round])) {
    const tally& done = tallies[now.round];
    if (done.too_fine != 0) fail_for_precision(read_one(r.m.points, done.too_fine - 1));
    if (!r.can_insert(now, done)) return outcome::out_of_room;
    ++report.rounds;
    report.small_rounds += done.plans < device_report::small_round;
    report.plans += done.plans;
  }
  return now.listed == 0 ? outcome::finished : outcome::out_of_rounds;
}

} // namespace

device_report refine_on_device(mesh& m, const goal& g, const launch_style& style) {
  ferry::options options;
  if (style.group_size != 0) options.group_size = style.group_size;
  device_report report;
  stopwatch watch;

  progress now{0, 0, static_cast<id>(m.points.size()), static_cast<id>(m.triangles.size())};
  device_mesh memory({m.points, {}, m.triangles, now.vertices}, now, more_room(g, now.triangles));
  ferry::default_queue().wait();
  report.copying_in = watch.lap();

  for (;; ++report.restarts) {
    ferry::buffer<tally> tallies(most_rounds);
    const rounds r = memory.with(g, tallies);
    now.round = 0;
    if (style.is_persistent)
      run_persistently(r, now, options);
    else
      run_by_launches(r, now, options, style.times_steps ? &report : nullptr);
    const outcome end = catch_up(r, tallies.to_vector(), now, report);
    if (end == outcome::finished) break;
    if (end == outcome::out_of_rounds) continue;
    if (memory.triangles.size() >= g.limit) fail_at_limit(g);
    memory = device_mesh(memory.view(), now, more_room(g, memory.triangles.size()));
  }
  report.refining = watch.lap();

  // As in the serial version, the host's memory for the result is not timed.
  m.points.resize(now.vertices);
  m.triangles.resize(now.triangles);
  watch.lap();
  ferry::copy(memory.points.subspan(0, now.vertices), m.points);
  ferry::copy(memory.triangles.subspan(0, now.triangles), m.triangles);
  report.copying_out = watch.lap();
  return report;
}

std::string device_name() {
  const ferry::device on = ferry::default_device();
  return on.name() + ", " + ferry::to_string(on.image());
}

} // namespace meshes
