// The first values of a launch on an imagined GPU, for the tests of the later ones.
#pragma once

#include "fixtures.hpp"

#include <ferry/runtime/launch/knobs.hpp>

struct planned_launch {
  launch_site site() const { return {device, kernel, request}; }
  geometry grid() const { return choose_geometry(site(), code, device.limits.max_group_size); }

  /// A range of the host's, at an address that no step may read.
  void capture_range(std::uintptr_t begin, size_t size, bool written) {
    code.captures.emplace_back().kind = capture_kind::range;
    captures.list.push_back({begin, {interval::at(begin, size), nullptr, written, true}});
    captures.find_needed();
  }

  device_info device = gpu_info();
  descriptor kernel;
  form code;
  launch_request request{.size = {1000, 1, 1}};
  resolved_captures captures;
};
