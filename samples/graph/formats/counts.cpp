#include "counts.hpp"

#include "names.hpp"

#include <algorithm>
#include <set>

namespace graphs {
namespace {

struct counts {
  double vertices, edges;
};

std::vector<double> numbers_of(const std::vector<table_row>& rows) {
  std::vector<double> numbers;
  for (const table_row& row : rows)
    for (const std::string& text : row.fields) numbers.push_back(parse_whole(text).value_or(0));
  return numbers;
}

/// What two or three numbers say as counts, in the order that best fits the rows and their vertices.
counts as_counts(const std::vector<double>& numbers, double rows, double vertices) {
  const bool is_matrix_size =
      numbers.size() == 3 && numbers[0] == numbers[1] && (numbers[2] == rows || numbers[1] != rows);
  if (is_matrix_size) return {numbers[0], numbers[2]};
  if (numbers[0] == rows && numbers[1] == vertices) return {numbers[1], numbers[0]};
  return {numbers[0], numbers[1]};
}

/// The rows after the first.
struct extent {
  double rows = 0, largest_id = 0;
  bool has_zero = false;

  double vertices() const { return largest_id + (has_zero ? 1 : 0); }
};

/// Stops once there are more rows and larger vertices than `bound`, since no counts fit then.
extent measure_rest(line_reader& lines, const table& layout, double bound) {
  extent rest;
  row_reader rows(lines, layout);
  rows.next();
  while ((rest.rows <= bound || rest.largest_id <= bound) && rows.next()) {
    const std::optional<double> from = parse_whole(lines.field(0)), to = parse_whole(lines.field(1));
    if (!from || !to) continue;
    ++rest.rows;
    rest.largest_id = std::max({rest.largest_id, *from, *to});
    rest.has_zero |= *from == 0 || *to == 0;
  }
  return rest;
}

/// Whether the other rows have so many different vertices, and neither of the counts is among them.
bool counts_sparse_vertices(const table& layout, const counts& declared) {
  std::set<std::optional<double>> ids;
  for (const table_row& row : layout.sample | std::views::drop(1))
    ids.insert({parse_whole(row.field(0)), parse_whole(row.field(1))});
  const bool is_detached = !ids.contains(declared.vertices) && !ids.contains(declared.edges);
  return is_detached && static_cast<double>(ids.size()) == declared.vertices && ids.size() > 2;
}

/// Counts do not come under a heading. But a title of two words, or names for the counts, may pass for one.
bool starts_under_heading(const table& layout) {
  // A heading in a comment has the line of the first row.
  if (!layout.heading || layout.heading->line == layout.sample[0].line) return false;
  const std::vector<std::string>& names = layout.heading->fields;
  const std::string_view first = layout.heading->field(0);
  if (first == "n" || first == "nodes" || first == "vertices") return false;
  return layout.separator != ' ' || layout.heading->has_pair_of_names() || std::ranges::any_of(names, is_known_name);
}

enum class verdict : std::uint8_t { edge, counts, doubt };

verdict judge_first_row(line_reader& lines, const table& layout) {
  const std::vector<double> numbers = numbers_of({layout.sample[0]});
  const bool is_loop = numbers[0] == numbers[1];
  const bool like_other_rows = numbers.size() == layout.sample[1].fields.size();
  // As an edge or as counts, such a line is refused, and there is no need to read on.
  if (std::max(numbers[0], numbers[1]) > most_edges || std::min(numbers[0], numbers[1]) > most_vertices)
    return like_other_rows ? verdict::edge : verdict::counts;

  const double bound = std::max({numbers[0], numbers[1], is_loop ? numbers.back() : 0});
  const extent rest = measure_rest(lines, layout, bound);
  const counts declared = as_counts(numbers, rest.rows, rest.vertices());
  const bool vertices_fit = declared.vertices >= rest.vertices(), edges_fit = declared.edges == rest.rows;
  if (!like_other_rows) return vertices_fit || edges_fit ? verdict::counts : verdict::edge;
  if (!vertices_fit) return edges_fit && counts_sparse_vertices(layout, declared) ? verdict::doubt : verdict::edge;

  // Both counts would fit by chance, and the edge would be a loop or lead to a vertex that no other row has.
  const bool edges_is_no_vertex = declared.edges > rest.largest_id;
  const bool is_matrix_size = is_loop && numbers.size() == 3;
  constexpr double too_many_for_chance = 5;
  const bool is_settled = is_matrix_size || (edges_is_no_vertex && rest.rows >= too_many_for_chance);
  if (edges_fit && is_settled) return verdict::counts;
  if (edges_fit) return declared.vertices == numbers[0] || edges_is_no_vertex ? verdict::doubt : verdict::edge;

  // These may be the counts of a file that was cut short or edited, or that lists each edge in both directions.
  const bool is_dense = declared.vertices <= 2 * rest.rows;
  const bool stands_apart =
      std::max(numbers[0], numbers[1]) > rest.largest_id + 1 || std::min(numbers[0], numbers[1]) > rest.largest_id;
  const bool fits_both_directions = 2 * declared.edges == rest.rows && edges_is_no_vertex;
  return (is_dense && stands_apart) || fits_both_directions ? verdict::doubt : verdict::edge;
}

void require_within_limits(const line_reader& lines, const table& layout) {
  std::vector<double> numbers = numbers_of(layout.counts);
  numbers.resize(std::min<std::size_t>(numbers.size(), 2));
  const auto [least, most] = std::ranges::minmax(numbers);
  if (most > most_edges || (numbers.size() == 2 && least > most_vertices))
    lines.fail_at(layout.counts[0].line, "these counts are past the limit of " + std::to_string(most_vertices) +
                                             " vertices and " + std::to_string(most_edges) + " edges");
}

std::string text_of(double count) { return std::to_string(static_cast<std::uint64_t>(count)); }

} // namespace

void separate_counts(line_reader& lines, table& layout, std::optional<file_format> format) {
  const table_row first = layout.sample[0];

  const bool may_be_counts = layout.counts.empty() && layout.sample.size() > 1 && first.has_only_whole_numbers() &&
                             (first.fields.size() == 2 || first.fields.size() == 3);
  verdict found = verdict::edge;
  if (format == file_format::counted_edges && layout.counts.empty()) {
    if (!may_be_counts)
      lines.fail_at(first.line, "expected 'VERTICES EDGES' and edges, but found " + excerpt(first.text));
    found = verdict::counts;
  } else if (!format && may_be_counts && !starts_under_heading(layout)) {
    found = judge_first_row(lines, layout);
  }

  if (found == verdict::doubt)
    lines.fail_at(first.line, excerpt(first.text) + " may be the counts of vertices and edges, or an edge; "
                                                    "give --format counted or --format edges");
  if (found == verdict::counts) {
    // What passed for a heading above the counts is a title.
    if (layout.heading && layout.heading->line < first.line && !starts_under_heading(layout)) layout.heading.reset();
    layout.counts.push_back(first);
    layout.sample.erase(layout.sample.begin());
    if (!format) lines.note_at(first.line, "this line is taken as counts; --format edges takes it as an edge");
  }
  if (!layout.counts.empty()) require_within_limits(lines, layout);
}

void apply_counts(const line_reader& lines, const table& layout, std::optional<file_format> format,
                  listed_graph& list) {
  if (layout.counts.empty()) return;
  const std::size_t line = layout.counts[0].line;
  const std::vector<double> numbers = numbers_of(layout.counts);
  const auto rows = static_cast<double>(list.edges.size());
  if (numbers.size() > 3) lines.fail_at(line, "expected a title or 'VERTICES EDGES' above the heading");

  counts declared{numbers[0], rows};
  if (numbers.size() > 1) {
    declared = as_counts(numbers, rows, list.size);
  } else if (numbers[0] == rows && (!format || numbers[0] < list.size)) {
    declared.vertices = list.size;
  } else if (numbers[0] > list.size && !format) {
    lines.fail_at(line, "this number counts neither the " + text_of(rows) + " edges nor their " + text_of(list.size) +
                            " vertices; --format counted takes it as the number of vertices");
  }

  const std::string advice =
      "; correct or remove this line, or give --format adjacency or --format metis if lines list neighbours";
  if (declared.edges != rows && 2 * declared.edges != rows)
    lines.fail_at(line, "the counts declare " + text_of(declared.edges) + " edges, but the file has " + text_of(rows) +
                            advice);
  if (declared.vertices < list.size)
    lines.fail_at(line, "the counts declare " + text_of(declared.vertices) + " vertices, but the edges have " +
                            text_of(list.first_id) + " to " + text_of(list.first_id + list.size - 1) + advice);
  if (declared.vertices > most_vertices)
    lines.fail_at(line, "the number of vertices is past the limit of " + std::to_string(most_vertices));
  list.size = static_cast<vertex>(declared.vertices);
}

} // namespace graphs
