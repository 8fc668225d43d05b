// METIS: the header 'VERTICES EDGES [FMT [NCON]]', and then a line for each vertex that lists its neighbours.
#include "collector.hpp"
#include "formats.hpp"

#include <algorithm>
#include <stdexcept>

namespace graphs {
namespace {

struct header {
  std::size_t line, width;
  std::uint64_t vertices, edges;
  std::size_t vertex_fields; ///< A vertex's size and weights, which no algorithm here asks about.
  bool edge_weights;
};

header read_header(line_reader& lines) {
  lines.rewind();
  if (!lines.next_record()) lines.fail("the file has no vertices");
  const std::size_t width = lines.fields().size();
  if (width < 2 || width > 4)
    lines.fail("expected METIS's 'VERTICES EDGES [FMT [NCON]]', but found " + excerpt(lines.text()));
  const declared_size size = read_size(lines, 0, 1);
  if (size.vertices == 0U) lines.fail("the file has no vertices");

  const std::string_view fmt = lines.field(2);
  if (fmt.size() > 3 || fmt.find_first_not_of("01") != std::string::npos)
    lines.fail("METIS's FMT must be up to three digits, each 0 or 1, not " + excerpt(fmt));
  const std::string flags = std::string(3 - fmt.size(), '0').append(fmt);
  const bool sizes = flags[0] == '1', vertex_weights = flags[1] == '1', edge_weights = flags[2] == '1';

  const std::uint64_t ncon = width == 4 ? lines.whole_number(lines.field(3), "METIS's NCON", most_vertices) : 0;
  if (ncon != 0 && !vertex_weights) lines.fail("METIS's NCON counts vertex weights, but FMT says that there are none");
  const std::size_t weights = vertex_weights ? std::max<std::size_t>(ncon, 1) : 0;
  return {lines.line(), width, *size.vertices, *size.edges, (sizes ? 1 : 0) + weights, edge_weights};
}

/// The lines after the header that are not empty.
struct outline {
  std::uint64_t records = 0; ///< Counted no further than one past the number of vertices.
  std::size_t width = 0;     ///< Of the first.
  bool same_width = true;
};

outline read_outline(line_reader& lines, const header& declared) {
  outline found;
  while (found.records <= declared.vertices && lines.next_record()) {
    if (++found.records == 1) found.width = lines.fields().size();
    found.same_width &= lines.fields().size() == found.width;
  }
  return found;
}

/// Each edge is listed by both of its vertices. Both lists hold it with `from < to`.
struct listings {
  std::vector<edge> by_lower, by_higher;
  std::vector<std::size_t> line_of; ///< For each vertex read so far.
};

void read_vertex(line_reader& lines, const header& declared, listings& listed) {
  const auto self = static_cast<vertex>(listed.line_of.size());
  listed.line_of.push_back(lines.line());
  const std::size_t width = lines.fields().size(), step = declared.edge_weights ? 2 : 1;
  if (width < declared.vertex_fields)
    lines.fail("METIS's header asks for " + std::to_string(declared.vertex_fields) + " numbers before the neighbours");
  if ((width - declared.vertex_fields) % step != 0) lines.fail("METIS's header asks for a weight after each neighbour");
  for (std::size_t at = 0; at < declared.vertex_fields; ++at) lines.weight(lines.field(at));

  for (std::size_t at = declared.vertex_fields; at < width; at += step) {
    const std::uint64_t id = lines.whole_number(lines.field(at), "a vertex", most_vertices);
    if (id == 0 || id > declared.vertices)
      lines.fail("METIS numbers these vertices from 1 to " + std::to_string(declared.vertices) + ", so there is no " +
                 std::to_string(id));
    const auto other = static_cast<vertex>(id - 1);
    if (other == self) lines.fail("vertex " + std::to_string(id) + " lists itself, which METIS does not allow");
    std::vector<edge>& side = self < other ? listed.by_lower : listed.by_higher;
    if (side.size() == most_edges) lines.fail("more edges than the limit of " + std::to_string(most_edges));
    const double weight = declared.edge_weights ? lines.weight(lines.field(at + 1)) : 1;
    side.push_back({std::min(self, other), std::max(self, other), weight});
  }
}

void require_symmetry(const line_reader& lines, const header& declared, listings& listed) {
  std::ranges::sort(listed.by_lower);
  std::ranges::sort(listed.by_higher);
  const auto [lower, higher] = std::ranges::mismatch(listed.by_lower, listed.by_higher);
  const bool more_lower = lower != listed.by_lower.end(), more_higher = higher != listed.by_higher.end();
  if (!more_lower && !more_higher) return;

  const bool lower_is_alone = more_lower && (!more_higher || *lower < *higher);
  const vertex lister = lower_is_alone ? lower->from : higher->to;
  const vertex other = lower_is_alone ? lower->to : higher->from;
  lines.fail_at(listed.line_of[lister], "vertex " + std::to_string(lister + 1) + " lists " + std::to_string(other + 1) +
                                            ", but is not listed by it" +
                                            (declared.edge_weights ? " with the same weight" : "") +
                                            ", as METIS requires");
}

listed_graph read_body(line_reader& lines, const outline& body) {
  const header declared = read_header(lines);
  // An empty line is a vertex without neighbours, unless every vertex has a line of numbers.
  const bool skip_empty = body.records >= declared.vertices;
  listings listed;
  while (lines.next_line()) {
    const bool has_all = listed.line_of.size() == declared.vertices;
    if (lines.fields().empty() && (skip_empty || has_all || is_comment(lines.text()))) continue;
    if (has_all)
      lines.fail("more lines than the " + std::to_string(declared.vertices) + " vertices that METIS's header declares");
    read_vertex(lines, declared, listed);
  }

  // Editors drop empty lines at the end, so those vertices may be missing if all edges are there.
  const std::uint64_t neighbours = listed.by_lower.size() + listed.by_higher.size();
  const bool has_all_edges = neighbours == 2 * declared.edges;
  if (listed.line_of.size() < declared.vertices && (!has_all_edges || declared.vertex_fields != 0))
    lines.fail("the file ends after " + std::to_string(listed.line_of.size()) + " of the " +
               std::to_string(declared.vertices) + " vertices that METIS's header declares");
  require_symmetry(lines, declared, listed);
  if (!has_all_edges)
    lines.fail_at(declared.line, "METIS's header declares " + std::to_string(declared.edges) +
                                     " edges, but the file lists " + std::to_string(neighbours / 2));
  return {static_cast<vertex>(declared.vertices), std::move(listed.by_lower), 1, {}};
}

/// Whether the file is a table of edges, whatever its first line is.
bool is_narrow_table(line_reader& lines) {
  lines.rewind();
  lines.next_record();
  const bool has_heading = !is_number(lines.field(0));
  const std::optional<double> vertices = parse_whole(lines.field(0)), edges = parse_whole(lines.field(1));
  const std::size_t first_width = lines.fields().size();
  if (has_heading || first_width == 1) return true;

  std::size_t width = 0;
  double rows = 0;
  for (; lines.next_record(); ++rows) {
    if (width != 0 && lines.fields().size() != width) return false;
    width = lines.fields().size();
  }
  const bool may_be_header = vertices && edges && *edges <= *vertices * (*vertices - 1) / 2;
  const bool has_line_for_each_vertex = may_be_header && rows == vertices;
  return !has_line_for_each_vertex && (width == first_width || rows == edges || !may_be_header);
}

} // namespace

listed_graph read_metis(line_reader& lines) { return read_body(lines, read_outline(lines, read_header(lines))); }

std::optional<listed_graph> read_if_metis(line_reader& lines, bool named_metis) {
  header declared{};
  outline body;
  listed_graph list{};
  try {
    declared = read_header(lines);
    body = read_outline(lines, declared);
    list = read_body(lines, body);
  } catch (const std::runtime_error& problem) {
    // Edge lists are called .graph too.
    if (!named_metis || is_narrow_table(lines)) return std::nullopt;
    throw std::runtime_error(problem.what() + std::string("; if this is not METIS, give --format"));
  }
  if (named_metis) return list;
  if (declared.edges == 0) return std::nullopt;

  const bool rows_may_be_edges = body.same_width && (body.width == 2 || body.width == 3);
  if (rows_may_be_edges && (body.width == declared.width || body.records == declared.edges))
    lines.fail_at(declared.line, "this is a sound METIS file, but also an edge list; give --format metis, "
                                 "--format counted if this line has counts, or --format edges if it is an edge");
  return list;
}

} // namespace graphs
