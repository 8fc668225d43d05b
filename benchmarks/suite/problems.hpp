// The list of problems. A side includes it after its `KERNEL`, its launches, and its work in groups.
#pragma once

#include "arithmetic.hpp"
#include "grids.hpp"
#include "group_problems.hpp"
#include "irregular.hpp"

namespace {

inline std::vector<suite::problem> all_problems() {
  return {
      {"adam", set_up_adam},
      {"short-range-force", set_up_short_range_force},
      {"n-body", set_up_n_body},
      {"options", set_up_options},
      {"monte-carlo", set_up_monte_carlo},
      {"bilateral-filter", set_up_bilateral_filter},
      {"gelu", set_up_gelu},
      {"k-means", set_up_k_means},
      {"triad", set_up_triad},
      {"heat", set_up_heat},
      {"wave", set_up_wave},
      {"lattice-boltzmann", set_up_lattice_boltzmann},
      {"floyd-warshall", set_up_floyd_warshall},
      {"bitonic-sort", set_up_bitonic_sort},
      {"short-sparse-rows", set_up_short_rows},
      {"hashing", set_up_hashing},
      {"hash-table", set_up_hash_table},
      {"table-look-up", set_up_table_look_up},
      {"queens", set_up_queens},
      {"deposition", set_up_deposition},
      {"softmax", set_up_softmax},
      {"long-sparse-rows", set_up_long_rows},
      {"layer-norm", set_up_layer_norm},
      {"convolution", set_up_convolution},
      {"histogram", set_up_histogram},
      {"matrix-product", set_up_matrix_product},
      {"transpose", set_up_transpose},
      {"needleman-wunsch", set_up_alignment},
      {"fourier-transform", set_up_transform},
  };
}

} // namespace
