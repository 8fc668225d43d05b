// Values in the algorithms' results.
#pragma once

#include <cstdint>
#include <limits>

namespace graphs {

/// The hop count and the distance of a vertex that no path reaches.
inline constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

enum class membership : std::uint32_t { undecided, in, out };

} // namespace graphs
