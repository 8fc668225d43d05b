// Delaunay mesh refinement on the device. rules.hpp says what is done to a mesh, and rounds.hpp how many items do it.
#include "arguments.hpp"
#include "serial.hpp"
#include "verify.hpp"
#include "write.hpp"

#include <cstdio>

namespace meshes {
namespace {

constexpr int timed_runs = 3;
constexpr double milliseconds = 1000;

/// The fastest of several runs, whose result is verified.
double time_serial(const mesh& given, const goal& g) {
  double best = std::numeric_limits<double>::infinity();
  mesh m, kept;
  for (int run = 0; run < timed_runs; ++run) {
    m = given;
    const double seconds = refine_serially(m, g);
    if (seconds >= best) continue;
    best = seconds;
    std::swap(m, kept);
  }
  verify(given, kept, g);
  std::printf("serial: %.2f ms for %zu new vertices; verified\n", best * milliseconds,
              kept.points.size() - given.points.size());
  return best;
}

/// The same on the device. The first run may build kernels, so there is one more.
device_report fastest_on_device(const mesh& given, const goal& g, const launch_style& style) {
  device_report best{.refining = std::numeric_limits<double>::infinity()};
  mesh m, kept;
  for (int run = 0; run <= timed_runs; ++run) {
    m = given;
    const device_report report = refine_on_device(m, g, style);
    if (report.refining >= best.refining) continue;
    best = report;
    std::swap(m, kept);
  }
  verify(given, kept, g);
  return best;
}

void compare(const mesh& given, const arguments& asked) {
  const double serial = time_serial(given, asked.wanted);
  for (const bool is_persistent : {true, false}) {
    const device_report best = fastest_on_device(given, asked.wanted, {is_persistent, asked.style.group_size});
    std::printf("%s: %.2f ms, ratio %.2f; with %.2f ms to allocate and copy in and %.2f ms to copy out, ratio %.2f; "
                "verified\n",
                is_persistent ? "persistent" : "launches", best.refining * milliseconds, serial / best.refining,
                best.copying_in * milliseconds, best.copying_out * milliseconds,
                serial / (best.copying_in + best.refining + best.copying_out));
    std::fflush(stdout);
  }
  mesh m = given;
  const device_report steps = refine_on_device(m, asked.wanted, {false, asked.style.group_size, true});
  verify(given, m, asked.wanted);
  std::printf("steps, as launches: plan %.2f ms, decide %.2f ms, insert %.2f ms; of that, %.2f ms in the %zu rounds "
              "with under %zu plans\n",
              steps.in_steps[0] * milliseconds, steps.in_steps[1] * milliseconds, steps.in_steps[2] * milliseconds,
              steps.in_small_rounds * milliseconds, steps.small_rounds, device_report::small_round);
}

/// Spares the wait for the refinement to reach its limit, where the area alone shows that it will.
void require_enough_triangles(const mesh& m, const goal& g) {
  double area = 0;
  for (const triangle& t : m.triangles) {
    const point first = m.points[t.corners[0]];
    area += cross(m.points[t.corners[1]] - first, m.points[t.corners[2]] - first) / 2;
  }
  if (area / g.area > std::max<double>(g.limit, m.triangles.size()) + 1) fail_at_limit(g);
}

void run(const arguments& asked) {
  mesh given = asked.load();
  require_enough_triangles(given, asked.wanted);
  const std::size_t flips = make_delaunay(given);
  std::printf("device: %s\n", device_name().c_str());
  std::printf("given: %zu vertices, %zu triangles, %zu flips to make it Delaunay\n", given.points.size(),
              given.triangles.size(), flips);
  std::fflush(stdout);

  mesh refined = given;
  const device_report report = refine_on_device(refined, asked.wanted, asked.style);
  std::printf("work: %zu new vertices from %zu plans, in %zu rounds with %zu restarts\n",
              refined.points.size() - given.points.size(), report.plans, report.rounds, report.restarts);
  const findings found = verify(given, refined, asked.wanted);
  std::printf("refined: %zu vertices, %zu triangles, smallest angle %.4g degrees; verified\n", refined.points.size(),
              refined.triangles.size(), found.smallest_angle);
  if (!found.skinny.empty())
    std::printf("left: %zu triangles under %g degrees, across sharp corners of the boundary; the worst at vertex %u\n",
                found.skinny.size(), asked.wanted.angle, found.sharp_corner + given.first_number);
  std::fflush(stdout);

  if (!asked.output.empty()) write_mesh(refined, asked.output);
  if (!asked.svg.empty()) draw_mesh(refined, found.skinny, asked.svg);
  if (asked.compare) compare(given, asked);
}

} // namespace
} // namespace meshes

int main(int argc, char** argv) {
  try {
    const meshes::arguments asked({argv + 1, argv + argc});
    if (asked.help)
      std::fputs(meshes::usage, stdout);
    else
      meshes::run(asked);
    return 0;
  } catch (const std::invalid_argument& problem) {
    std::fprintf(stderr, "mesh: %s; see mesh --help\n", problem.what());
    return 2;
  } catch (const std::bad_alloc&) {
    std::fputs("mesh: not enough memory for this mesh\n", stderr);
    return 1;
  } catch (const std::exception& problem) {
    std::fprintf(stderr, "mesh: %s\n", problem.what());
    return 1;
  }
}
