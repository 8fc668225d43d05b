// Decides which threads of a CUDA block may go on, on a device without NVIDIA's warps. In each round, every thread that
// may runs until it posts a request. After a barrier, the first lane of each warp serves its warp's requests; after
// another, each thread reads its verdict. compiler/groups/ScheduleThreads.cpp builds that loop.
#pragma once

#include "runtime/abi/build_constants.hpp"
#include "runtime/abi/thread_operations.hpp"

namespace {

using ferry::detail::thread_operation;
using ferry::detail::warp_size;
using local_word = __attribute__((address_space(3))) std::uint32_t;
using lane_set = std::uint32_t;

/// A request is one word: the operation, a lane to read or a vote, and the request's place in the code.
constexpr unsigned operand_shift = 4, place_shift = 9;
thread_operation operation_of(std::uint32_t request) { return thread_operation(request % (1U << operand_shift)); }
unsigned operand_of(std::uint32_t request) { return (request >> operand_shift) % warp_size; }

/// A warp's summary has a field for each of these, wide enough for the sum over a block.
constexpr std::uint32_t is_busy = 1, is_alive = 1U << 6, has_failed = 1U << 12, one_vote = 1U << 18, field_mask = 63;

unsigned first_of(lane_set lanes) { return __builtin_ctz(lanes); }

/// One warp's part of the arrays. An answer takes the place of its request's mask.
struct warp_requests {
  local_word *requests, *values, *masks;

  lane_set select(lane_set lanes, auto holds) const {
    lane_set found = 0;
    for (; lanes != 0; lanes &= lanes - 1)
      if (holds(first_of(lanes))) found |= 1U << first_of(lanes);
    return found;
  }

  void answer(lane_set group) const {
    const thread_operation operation = operation_of(requests[first_of(group)]);
    const lane_set votes =
        select(operation == thread_operation::ballot ? group : 0, [&](unsigned lane) { return values[lane] != 0; });
    for (lane_set rest = group; rest != 0; rest &= rest - 1) {
      const unsigned lane = first_of(rest), source = operand_of(requests[lane]);
      if (operation <= thread_operation::shuffle_xor)
        masks[lane] = (group >> source & 1) != 0 ? values[source] : 0;
      else if (operation == thread_operation::match)
        masks[lane] = select(group, [&](unsigned other) { return values[other] == values[lane]; });
      else
        masks[lane] = operation == thread_operation::ballot ? votes : group;
      requests[lane] = static_cast<std::uint32_t>(thread_operation::released);
    }
  }

  /// Those of the lanes that are the least far on in the code.
  lane_set hindmost(lane_set lanes) const {
    std::uint32_t least = ~0U;
    for (lane_set rest = lanes; rest != 0; rest &= rest - 1) {
      const std::uint32_t place = requests[first_of(rest)] >> place_shift;
      least = place < least ? place : least;
    }
    return select(lanes, [&](unsigned lane) { return requests[lane] >> place_shift == least; });
  }

  /// The lanes of the first one's operation and mask.
  lane_set companions(lane_set lanes) const {
    const unsigned first = first_of(lanes);
    return select(lanes, [&](unsigned lane) {
      return masks[lane] == masks[first] && operation_of(requests[lane]) == operation_of(requests[first]);
    });
  }

  /// `masked` wait for the lanes of a mask, and `stepping` for those behind them.
  void serve(lane_set alive, lane_set masked, lane_set stepping, lane_set polling) const {
    bool has_moved = false;
    for (lane_set rest = masked | polling; rest != 0 || !has_moved;) {
      lane_set group = 0;
      if ((rest & masked) != 0) {
        group = companions(rest & masked);
        rest &= ~group;
        if ((masks[first_of(group)] & alive & ~group) != 0) continue;
      } else if (rest != 0) {
        // A lane that polls may be waiting for any other, so none is held back.
        group = (rest & polling) != 0 ? polling : hindmost(rest);
        rest = group == polling ? stepping : rest & ~group;
      } else {
        // If no lane steps, then a mask names lanes that can never come.
        group = hindmost(stepping != 0 ? stepping : masked);
      }
      answer(group);
      has_moved = true;
    }
  }
};

/// Returns the warp's summary.
template <bool UsesWarps> std::uint32_t serve_warp(const warp_requests& warp, unsigned lanes) {
  lane_set alive = 0, masked = 0, stepping = 0, polling = 0, failed = 0;
  std::uint32_t votes = 0;
  for (unsigned lane = 0; lane < lanes; ++lane) {
    const thread_operation operation = operation_of(warp.requests[lane]);
    const auto own_if = [lane](bool holds) { return static_cast<lane_set>(holds) << lane; };
    alive |= own_if(operation < thread_operation::ended);
    masked |= own_if(operation <= thread_operation::sync_warp);
    stepping |= own_if(operation == thread_operation::active_mask || operation == thread_operation::step);
    polling |= own_if(operation == thread_operation::poll);
    failed |= own_if(operation == thread_operation::failed);
    votes += operation == thread_operation::count ? operand_of(warp.requests[lane]) : 0;
  }
  const bool has_requests = (masked | stepping | polling) != 0;
  if constexpr (UsesWarps)
    if (has_requests) warp.serve(alive, masked, stepping, polling);
  const unsigned busy = has_requests ? is_busy : 0, living = alive != 0 ? is_alive : 0;
  const unsigned failing = failed != 0 ? has_failed : 0;
  return busy + living + failing + votes * one_vote;
}

unsigned lanes_from(unsigned thread, unsigned threads) {
  return threads - thread < warp_size ? threads - thread : warp_size;
}

} // namespace

extern "C" {

/// `operand` and `width` are a shuffle's, as CUDA has them.
std::uint32_t ferry_support_make_request(unsigned number, unsigned place, unsigned thread, std::uint32_t value,
                                         unsigned operand, unsigned width) {
  const unsigned lane = thread % warp_size, first = lane & ~(width - 1), end = first + width,
                 step = operand % warp_size;
  const auto operation = static_cast<thread_operation>(number);
  unsigned own_operand = value != 0;
  if (operation == thread_operation::shuffle_index) own_operand = first + (step & (width - 1));
  if (operation == thread_operation::shuffle_up) own_operand = lane >= first + step ? lane - step : lane;
  if (operation == thread_operation::shuffle_down) own_operand = lane + step < end ? lane + step : lane;
  if (operation == thread_operation::shuffle_xor) own_operand = (lane ^ step) < end ? lane ^ step : lane;
  return number | own_operand % warp_size << operand_shift | place << place_shift;
}

void ferry_support_serve_warps(unsigned thread, unsigned threads, local_word* summaries, local_word* requests,
                               local_word* values, local_word* masks) {
  if (thread % warp_size == 0)
    summaries[thread / warp_size] =
        serve_warp<true>({requests + thread, values + thread, masks + thread}, lanes_from(thread, threads));
}

/// The same, for a kernel that has only barriers.
void ferry_support_serve_barriers(unsigned thread, unsigned threads, local_word* summaries, local_word* requests) {
  if (thread % warp_size == 0)
    summaries[thread / warp_size] =
        serve_warp<false>({requests + thread, requests, requests}, lanes_from(thread, threads));
}

std::uint32_t ferry_support_sum_up_warps(unsigned threads, local_word* summaries) {
  std::uint32_t total = 0;
  for (unsigned warp = 0; warp * warp_size < threads; ++warp) total += summaries[warp];
  return total;
}

bool ferry_support_block_has_ended(std::uint32_t total) {
  return (total / is_alive & field_mask) == 0 || (total / has_failed & field_mask) != 0;
}

bool ferry_support_may_go_on(std::uint32_t total, std::uint32_t request) {
  const thread_operation operation = operation_of(request);
  const bool is_at_barrier = operation == thread_operation::barrier || operation == thread_operation::count;
  return operation == thread_operation::released || (is_at_barrier && (total / is_busy & field_mask) == 0);
}

std::uint32_t ferry_support_count_votes(std::uint32_t total) { return total / one_vote; }

} // extern "C"
