// Refinement on the default device.
#pragma once

#include "rules.hpp"

namespace meshes {

struct launch_style {
  bool is_persistent = true;  ///< Otherwise each step of a round is a launch.
  std::size_t group_size = 0; ///< 0 leaves it to the runtime.
  bool times_steps = false;   ///< Needs a launch for each step.
};

struct device_report {
  std::size_t rounds = 0;
  std::size_t small_rounds = 0; ///< With fewer plans than `small_round`; a GPU spends these waiting for memory.
  std::size_t plans = 0;
  std::size_t restarts = 0; ///< To make room, or to clear the claims.
  /// Seconds. The first includes allocation, and the second any growth.
  double copying_in = 0, refining = 0, copying_out = 0;
  /// Seconds on the device, if asked for: to plan, to decide and to insert, and of all that in small rounds.
  std::array<double, 3> in_steps{};
  double in_small_rounds = 0;

  static constexpr std::size_t small_round = 10'000;
};

/// Refines a Delaunay mesh.
device_report refine_on_device(mesh& m, const goal& g, const launch_style& style);

std::string device_name();

} // namespace meshes
