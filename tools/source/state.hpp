// C has no barrier, so an item returns at each and is called again. This finds what it must remember meanwhile.
#pragma once

#include "source/image.hpp"

#include <set>

namespace ferry::tools {

/// The variables and arrays that may be in use across a barrier.
std::set<std::string> find_state(const image::function& function);

} // namespace ferry::tools
