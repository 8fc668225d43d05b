// Graph algorithms that loop on the device. Each command runs one, verifies it, and prints a summary.
#include "arguments.hpp"
#include "verify.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>

namespace graphs {
namespace {

struct job {
  const arguments& asked;
  const graph& host;
  const device_graph& device;
  vertex source;
};

template <class T> void print_reach(const job& j, const std::vector<T>& values, T unreached, const char* unit) {
  std::size_t reached = 0;
  double largest = 0, sum = 0;
  for (const T value : values) {
    if (value == unreached) continue;
    ++reached;
    largest = std::max<double>(largest, value);
    sum += value;
  }
  std::printf("reached %zu from vertex %u, largest %s %.15g, sum %.15g", reached, j.source + j.host.first_id, unit,
              largest, sum);
}

/// The median of several searches, set-up included, after one that builds the kernels.
double time_search(const job& j, ferry::round_mode mode) {
  std::array<double, 6> milliseconds{};
  for (double& time : milliseconds) {
    const auto start = std::chrono::steady_clock::now();
    const auto hops = breadth_first(j.device, j.source, {j.asked.style.options, mode});
    time = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    verify_hops(j.host, j.source, hops.to_vector());
  }
  const std::span warm = std::span(milliseconds).subspan(1);
  std::ranges::sort(warm);
  return warm[warm.size() / 2];
}

void run_breadth_first(const job& j) {
  const auto hops = breadth_first(j.device, j.source, j.asked.style).to_vector();
  verify_hops(j.host, j.source, hops);
  print_reach(j, hops, none, "hop count");
  if (!j.asked.compare) return;
  const double persistent = time_search(j, ferry::round_mode::persistent);
  const double launches = time_search(j, ferry::round_mode::launches);
  std::printf("; persistent %.3f ms, a launch for each level %.3f ms, ratio %.2f", persistent, launches,
              launches / persistent);
}

template <auto Algorithm> void run_shortest_paths(const job& j) {
  const auto distance = Algorithm(j.device, j.source, j.asked.style).to_vector();
  verify_distances(j.host, j.source, distance);
  print_reach(j, distance, infinity, "distance");
}

void run_independent_set(const job& j) {
  const auto state = maximal_independent_set(j.device, j.asked.style).to_vector();
  verify_independent_set(j.host, state);
  std::printf("%td vertices", std::ranges::count(state, membership::in));
}

void run_colouring(const job& j) {
  const auto colour = colouring(j.device, j.asked.style).to_vector();
  verify_colouring(j.host, colour);
  std::printf("%u colours", std::ranges::max(colour));
}

void run_betweenness(const job& j) {
  std::vector<vertex> sources(std::min<std::uint64_t>(j.asked.sources, j.host.size));
  for (std::size_t i = 0; i < sources.size(); ++i) sources[i] = static_cast<vertex>(i * j.host.size / sources.size());
  const auto centrality = betweenness(j.device, sources, j.asked.style.options).to_vector();
  verify_betweenness(j.host, sources, centrality);
  const auto top = std::ranges::max_element(centrality);
  std::printf("highest %.6g at vertex %td, from %zu of %u sources", *top, top - centrality.begin() + j.host.first_id,
              sources.size(), j.host.size);
}

void run_spanning_forest(const job& j) {
  const auto chosen = minimum_spanning_forest(j.device, j.asked.style.options).to_vector();
  verify_spanning_forest(j.host, chosen);
  double weight = 0;
  for (std::size_t e = 0; e < chosen.size(); ++e) weight += chosen[e] * j.host.edges[e].weight;
  std::printf("%td edges, weight %.15g", std::ranges::count(chosen, 1U), weight);
}

struct command {
  const char* name;
  void (*run)(const job&);
  bool adds_weights = false;
};

constexpr command commands[] = {{"bfs", run_breadth_first},
                                {"sssp", run_shortest_paths<shortest_paths_by_worklist>, true},
                                {"sssp-matrix", run_shortest_paths<shortest_paths_by_products>, true},
                                {"mis", run_independent_set},
                                {"colour", run_colouring},
                                {"betweenness", run_betweenness},
                                {"mst", run_spanning_forest}};

vertex source_in(const graph& g, const arguments& asked) {
  const std::uint64_t id = asked.source.value_or(g.first_id);
  if (id < g.first_id || id - g.first_id >= g.size)
    throw std::invalid_argument("--source must be from " + std::to_string(g.first_id) + " to " +
                                std::to_string(g.first_id + g.size - 1));
  return static_cast<vertex>(id - g.first_id);
}

/// Going back and forth along a negative edge shortens a path for ever.
void require_no_negative_weight(const graph& g) {
  for (const edge& e : g.edges)
    if (e.weight < 0)
      throw std::runtime_error("shortest paths need weights of 0 or more, but that between vertices " +
                               std::to_string(e.from + g.first_id) + " and " + std::to_string(e.to + g.first_id) +
                               " is negative");
}

void run(const arguments& asked) {
  std::vector<command> chosen;
  std::ranges::copy_if(commands, std::back_inserter(chosen),
                       [&](const command& c) { return asked.command == c.name || asked.command == "all"; });
  if (chosen.empty()) throw std::invalid_argument("unknown command '" + asked.command + "'");

  const graph host = asked.load();
  const vertex source = source_in(host, asked);
  if (std::ranges::any_of(chosen, &command::adds_weights)) require_no_negative_weight(host);

  const ferry::device on = ferry::default_device();
  std::printf("device: %s, %s\n", on.name().c_str(), ferry::to_string(on.image()));
  std::printf("graph: %u vertices numbered from %u, %zu undirected edges\n", host.size, host.first_id,
              host.edges.size());
  const device_graph device(host);
  for (const command& c : chosen) {
    std::printf("%s: ", c.name);
    c.run({asked, host, device, source});
    std::puts("; verified");
    std::fflush(stdout);
  }
}

} // namespace
} // namespace graphs

int main(int argc, char** argv) {
  try {
    const graphs::arguments asked({argv + 1, argv + argc});
    if (asked.help)
      std::fputs(graphs::usage, stdout);
    else
      graphs::run(asked);
    return 0;
  } catch (const std::invalid_argument& problem) {
    std::fprintf(stderr, "graph: %s; see graph --help\n", problem.what());
    return 2;
  } catch (const std::bad_alloc&) {
    std::fputs("graph: not enough memory for this graph\n", stderr);
    return 1;
  } catch (const std::exception& problem) {
    std::fprintf(stderr, "graph: %s\n", problem.what());
    return 1;
  }
}
