// Adjacency lists: each line has a vertex, perhaps a colon, and the vertex's neighbours.
#include "collector.hpp"
#include "formats.hpp"

#include <algorithm>

namespace graphs {

bool starts_adjacency_lists(const line_reader& lines) {
  const std::string_view text = lines.text();
  const std::size_t colon = text.find_first_not_of("0123456789 \t");
  if (colon == 0 || colon == std::string::npos || text[colon] != ':') return false;
  // Without the space it may be a time of day.
  const bool ends_word = colon + 1 == text.size() || text[colon + 1] == ' ' || text[colon + 1] == '\t';
  split_line before;
  split(text.substr(0, colon), {}, before);
  return ends_word && before.fields.size() == 1;
}

listed_graph read_adjacency_lists(line_reader& lines) {
  edge_collector edges(lines);
  split_line numbers;
  while (lines.next_record()) {
    std::string text = lines.text();
    if (const std::size_t colon = text.find(':'); colon != std::string::npos) text[colon] = ' ';
    std::ranges::replace_if(text, [](char c) { return c == ',' || c == ';' || c == '[' || c == ']'; }, ' ');
    split(text, {}, numbers);
    if (numbers.fields.empty()) continue;
    const vertex from = edges.id(numbers.fields[0]);
    for (const std::string_view to : numbers.fields | std::views::drop(1)) edges.add({from, edges.id(to), 1});
  }
  return edges.finish();
}

} // namespace graphs
