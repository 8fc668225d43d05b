// What `ferry inspect --c`, `--fortran` or `--cuda` is asked for. docs/exporting.md describes the result.
#pragma once

#include "commands.hpp"

#include <ferry/runtime/abi/descriptor.hpp>

#include <array>
#include <map>

namespace ferry::tools {

enum class language : std::uint8_t { c, fortran, cuda };

/// Items along x, y and z.
using group_sides = std::array<std::uint64_t, 3>;
inline constexpr std::uint64_t largest_side = 1 << 16;

struct source_request {
  bool is_cuda() const { return target == language::cuda; }

  language target = language::c;
  std::string program, kernel, trace;
  std::size_t instance = 0; ///< From 1, among the kernels of one line; 0 if none is named.
  std::string name;         ///< Of the entry point.
  std::optional<group_sides> group;
  std::map<std::string, std::string> constants; ///< By the entry point's names.
  std::map<std::string, std::string> marked;    ///< Further constants, from the trace, by the source's names.
  bool allows_overlap = false;
};

/// Finds the one kernel that the request means, and adds to the request what its trace says about that kernel.
detail::descriptor select_kernel(std::string_view program, source_request& request);

/// A kernel has a feature that the language cannot express. The message follows "the kernel at FILE:LINE".
struct refusal : error {
  using error::error;
};

} // namespace ferry::tools
