// CUDA's cooperative launches, over the protocol of persistent kernels. One thread of each block runs these.
#pragma once

#include "include/ferry/detail/grid_protocol.hpp"

extern "C" {

/// Whether all blocks are running at once. All get the same answer.
bool ferry_support_seat_block(ferry::detail::grid_state* state, std::uint32_t blocks, unsigned patience) {
  return ferry::detail::discover(*state, blocks, patience).groups == blocks;
}

/// Returns false, at once, if the blocks have not been seated.
bool ferry_support_meet_blocks(ferry::detail::grid_state* state, std::uint32_t block, std::uint32_t blocks) {
  if (std::atomic_ref(state->poll).load(std::memory_order_relaxed) == 0) return false;
  ferry::detail::meet(*state, {block, blocks});
  return true;
}

} // extern "C"
