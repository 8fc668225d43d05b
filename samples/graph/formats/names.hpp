// What the name of a column says about it. Names are in lower case.
#pragma once

#include <cstdint>
#include <string>

namespace graphs {

/// As in "source", "from_node" and "FromNodeId".
bool names_source(const std::string& name);
bool names_target(const std::string& name);
/// As in "u" and "v", or "city1" and "city2".
bool names_pair(const std::string& first, const std::string& second);

/// How surely a name means an edge's weight, in rising order.
enum class weight_hint : std::uint8_t { none, unit, within_name, usual_name, weight };
weight_hint hint_of_weight(const std::string& name);

/// Whether it numbers the rows beyond doubt, as a data frame's index does.
bool names_index(const std::string& name);
/// Whether its numbers identify or date something, and so are no weights.
bool names_label(const std::string& name);

/// Whether it is more likely a column's name than a word of a sentence.
bool is_known_name(const std::string& name);

} // namespace graphs
