// Greedy algorithms in parallel: a vertex decides once the neighbours before it have. The order is scrambled to keep
// chains of waiting short, and fixed, so that the result does not depend on timing.
#include "algorithms.hpp"

#include <bit>

namespace graphs {
namespace {

/// Each step can be undone, so no two vertices tie.
std::uint32_t rank(std::size_t v) {
  auto bits = static_cast<std::uint32_t>(v) * 0x9E3779B1U;
  bits = (bits ^ bits >> 15) * 0x85EBCA6BU;
  return bits ^ bits >> 13;
}

} // namespace

ferry::buffer<membership> maximal_independent_set(const device_graph& g, const launch_style& style) {
  ferry::buffer<membership> state(g.size);
  ferry::repeat(g.size, style.options, style.mode, [&](std::size_t v) {
    if (peek(state[v]) != membership::undecided) return false;
    membership verdict = membership::in;
    for (std::uint32_t arc = g.offsets[v]; arc < g.offsets[v + 1] && verdict != membership::out; ++arc) {
      const vertex other = g.targets[arc];
      if (rank(other) > rank(v)) continue;
      const membership theirs = peek(state[other]);
      if (theirs == membership::in) verdict = membership::out;
      if (theirs == membership::undecided) verdict = membership::undecided;
    }
    if (verdict == membership::undecided) return false;
    post(state[v], verdict);
    return true;
  });
  return state;
}

ferry::buffer<std::uint32_t> colouring(const device_graph& g, const launch_style& style) {
  ferry::buffer<std::uint32_t> colour(g.size);
  ferry::repeat(g.size, style.options, style.mode, [&](std::size_t v) {
    if (peek(colour[v]) != 0) return false;
    // Looks for a free colour among as many at a time as a word has bits.
    constexpr std::uint32_t window = 32;
    for (std::uint32_t first = 1;; first += window) {
      std::uint32_t taken = 0;
      for (std::uint32_t arc = g.offsets[v]; arc < g.offsets[v + 1]; ++arc) {
        const vertex other = g.targets[arc];
        if (rank(other) > rank(v)) continue;
        const std::uint32_t theirs = peek(colour[other]);
        if (theirs == 0) return false;
        if (theirs - first < window) taken |= 1U << (theirs - first);
      }
      if (~taken == 0) continue;
      post(colour[v], first + static_cast<std::uint32_t>(std::countr_one(taken)));
      return true;
    }
  });
  return colour;
}

} // namespace graphs
