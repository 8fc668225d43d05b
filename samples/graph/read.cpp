#include "read.hpp"

#include "lines.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>

namespace graphs {
namespace {

struct declared_size {
  std::uint64_t vertices, edges;
};

struct columns {
  std::size_t from = 0, to = 1;
  std::optional<std::size_t> weight;
};

/// Collects edges, and holds them to the header if there is one. Memory follows the lines, not the header's claims.
class edge_collector {
public:
  explicit edge_collector(const line_reader& lines, std::optional<declared_size> declared = {})
      : lines_(lines), declared_(declared) {}

  void add(const columns& at) {
    if (declared_ && edges_.size() == declared_->edges)
      lines_.fail("more edges than the " + std::to_string(declared_->edges) + " that the header declares");
    if (edges_.size() == most_edges) lines_.fail("more edges than the limit of " + std::to_string(most_edges));
    edges_.push_back({id(at.from), id(at.to), at.weight ? lines_.real_number(*at.weight, "a weight") : 1});
  }

  listed_graph finish() {
    if (declared_ && edges_.size() != declared_->edges)
      lines_.fail("the file ends after " + std::to_string(edges_.size()) + " of the " +
                  std::to_string(declared_->edges) + " edges that the header declares");
    const std::uint64_t size = declared_ ? declared_->vertices : size_so_far();
    if (size == 0) lines_.fail("the file has no vertices");
    for (edge& e : edges_) {
      e.from -= first_id_;
      e.to -= first_id_;
    }
    return {static_cast<vertex>(size), std::move(edges_), first_id_};
  }

private:
  std::uint64_t size_so_far() const { return std::uint64_t{largest_} + 1 - first_id_; }

  vertex id(std::size_t field) {
    const auto value = static_cast<vertex>(lines_.whole_number(field, "a vertex", most_vertices));
    first_id_ = std::min(first_id_, value);
    largest_ = std::max(largest_, value);
    const std::uint64_t limit = declared_ ? declared_->vertices : most_vertices;
    if (size_so_far() > limit)
      lines_.fail("vertices " + std::to_string(first_id_) + " to " + std::to_string(largest_) + " are more than the " +
                  std::to_string(limit) + (declared_ ? " that the header declares" : " that are the limit"));
    return value;
  }

  const line_reader& lines_;
  std::optional<declared_size> declared_;
  std::vector<edge> edges_;
  vertex first_id_ = 1, largest_ = 0;
};

declared_size read_size(const line_reader& lines, std::size_t vertices, std::size_t edges) {
  return {lines.whole_number(vertices, "the number of vertices", most_vertices),
          lines.whole_number(edges, "the number of edges", most_edges)};
}

bool is_banner(const line_reader& lines) {
  const std::size_t start = lines.text().find_first_not_of(" \t\"%");
  return lines.fields().empty() && start != std::string::npos && lines.text().substr(start).starts_with("matrixmarket");
}

listed_graph read_matrix_market(line_reader& lines) {
  const auto says = [&](const char* word) { return lines.text().find(word) != std::string::npos; };
  if (!says("coordinate")) lines.fail("only Matrix Market's coordinate format holds a graph");
  if (says("skew")) lines.fail("a skew-symmetric matrix gives an edge two weights; save it as a pattern");
  const bool pattern = says("pattern");
  if (!pattern && !says("real") && !says("integer") && !says("double"))
    lines.fail("the matrix must be of type pattern, integer or real");

  if (!lines.next_record()) lines.fail("the file ends before the line 'ROWS COLUMNS ENTRIES'");
  lines.require_fields(3, "'ROWS COLUMNS ENTRIES'");
  const declared_size size = read_size(lines, 0, 2);
  if (lines.whole_number(1, "the number of columns", most_vertices) != size.vertices)
    lines.fail("the matrix of a graph must be square");

  edge_collector edges(lines, size);
  while (lines.next_record()) {
    lines.require_fields(pattern ? 2 : 3, pattern ? "'ROW COLUMN'" : "'ROW COLUMN VALUE'");
    edges.add(pattern ? columns{} : columns{.weight = 2});
  }
  return edges.finish();
}

listed_graph read_dimacs(line_reader& lines) {
  const auto kind = [&] { return lines.fields()[0]; };
  const auto is_comment = [&] { return kind().starts_with('c'); };
  while (is_comment())
    if (!lines.next_record()) lines.fail("the file ends before the line 'p TYPE VERTICES EDGES'");
  if (kind() != "p") lines.fail("expected 'p TYPE VERTICES EDGES' before " + excerpt(lines.text()));
  lines.require_fields(4, "'p TYPE VERTICES EDGES'");

  edge_collector edges(lines, read_size(lines, 2, 3));
  while (lines.next_record()) {
    // Lines of kind n describe vertices, which no algorithm here asks about.
    if (is_comment() || kind() == "n") continue;
    if (kind() != "a" && kind() != "e")
      lines.fail("expected a line of kind a, e or c, but found " + excerpt(lines.text()));
    const bool weighted = lines.fields().size() > 3;
    lines.require_fields(weighted || kind() == "a" ? 4 : 3, "'a FROM TO WEIGHT' or 'e FROM TO'");
    edges.add({1, 2, weighted ? std::optional<std::size_t>(3) : std::nullopt});
  }
  return edges.finish();
}

bool is_heading(const line_reader& lines) {
  return std::ranges::none_of(lines.fields(),
                              [](std::string_view field) { return field.find_first_of("+-.0123456789") == 0; });
}

/// A heading may put the columns in any order, among others. Without one that does, they go by position.
columns find_columns(const line_reader& lines) {
  const auto& fields = lines.fields();
  const auto named = [&](std::initializer_list<std::string_view> names) -> std::optional<std::size_t> {
    const auto found = std::ranges::find_first_of(fields, names);
    if (found == fields.end()) return {};
    return found - fields.begin();
  };
  const auto from = named({"source", "src", "from"}), to = named({"target", "dst", "dest", "destination", "to"});
  auto weight = named({"weight", "w", "cost", "length", "distance", "value"});
  if (from && to) {
    if (!weight && fields.size() == 3 && *from + *to == 1) weight = 2;
    return {*from, *to, weight};
  }
  if (weight && *weight != 2) lines.fail("call the columns of the vertices 'source' and 'target', or put them first");
  if (fields.size() == 2) return {};
  lines.require_fields(3, "'FROM TO' or 'FROM TO WEIGHT'");
  return {.weight = 2};
}

listed_graph read_edge_list(line_reader& lines) {
  const columns at = find_columns(lines);
  const std::size_t count = lines.fields().size();
  const std::string form = std::to_string(count) + " fields, as on the first line";
  edge_collector edges(lines);
  if (!is_heading(lines)) edges.add(at);
  while (lines.next_record()) {
    lines.require_fields(count, form);
    edges.add(at);
  }
  return edges.finish();
}

} // namespace

listed_graph read_edges(std::istream& in, const std::string& name) {
  line_reader lines(in, name);
  while (lines.fields().empty()) {
    if (!lines.next_line()) lines.fail("the file has no vertices");
    if (is_banner(lines)) return read_matrix_market(lines);
  }
  // As an edge list, its line of sizes would pass for an edge.
  if (name.ends_with(".mtx")) lines.fail("expected '%%MatrixMarket matrix coordinate ...' before this line");
  const std::string_view first = lines.fields()[0];
  const bool early_edge = (first == "a" || first == "e") && !is_heading(lines);
  return first == "c" || first == "p" || early_edge ? read_dimacs(lines) : read_edge_list(lines);
}

graph read_graph(std::istream& in, const std::string& name) {
  listed_graph list = read_edges(in, name);
  return {list.size, std::move(list.edges), list.first_id};
}

graph read_graph(const std::string& path) {
  std::ifstream in(path, std::ios::binary);
  if (!in || std::filesystem::is_directory(path)) throw std::runtime_error(path + ": cannot open this as a file");
  return read_graph(in, path);
}

} // namespace graphs
