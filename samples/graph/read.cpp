// Decides which format a file has.
#include "read.hpp"

#include "formats/formats.hpp"

#include <filesystem>
#include <fstream>

namespace graphs {
namespace {

listed_graph read_as(file_format format, line_reader& lines, const read_options& options) {
  lines.rewind();
  switch (format) {
  case file_format::matrix_market: return read_matrix_market(lines);
  case file_format::dimacs: return read_dimacs(lines);
  case file_format::metis: return read_metis(lines);
  case file_format::pajek: return read_pajek(lines);
  case file_format::adjacency: return read_adjacency_lists(lines);
  case file_format::matrix: return read_matrix(lines, survey_table(lines));
  case file_format::edges:
  case file_format::counted_edges: break;
  }
  return read_edge_list(lines, survey_table(lines), options);
}

/// The format that the file's first lines announce, if they do.
std::optional<file_format> announced_format(line_reader& lines) {
  if (find_matrix_market_banner(lines)) return file_format::matrix_market;
  if (lines.fields().empty()) lines.fail("the file has no vertices");
  if (starts_pajek(lines)) return file_format::pajek;
  if (starts_adjacency_lists(lines)) return file_format::adjacency;
  if (starts_dimacs(lines)) return file_format::dimacs;
  return std::nullopt;
}

listed_graph read_any(line_reader& lines, const std::string& extension, const read_options& options) {
  if (options.format) return read_as(*options.format, lines, options);

  const bool wants_edge_list = !options.columns.empty();
  if (const std::optional<file_format> format = announced_format(lines)) {
    if (wants_edge_list) lines.fail("--columns is for edge lists; if this is one, add --format edges");
    return read_as(*format, lines, options);
  }
  // Without its banner, nothing says what a matrix's entries mean.
  if (extension == ".mtx") return read_as(file_format::matrix_market, lines, options);
  if (wants_edge_list) return read_edge_list(lines, survey_table(lines), options);

  const bool named_metis = extension == ".graph" || extension == ".metis" || extension == ".mgraph";
  if (std::optional<listed_graph> metis = read_if_metis(lines, named_metis)) return std::move(*metis);
  const table layout = survey_table(lines);
  return is_matrix(lines, layout) ? read_matrix(lines, layout) : read_edge_list(lines, layout, options);
}

} // namespace

listed_graph read_edges(std::istream& in, const std::string& name, const read_options& options) {
  line_reader lines(in, name, options.decimal);
  listed_graph list = read_any(lines, lower_case(std::filesystem::path(name).extension().string()), options);
  list.notes = lines.notes();
  return list;
}

listed_graph read_edges(const std::string& path, const read_options& options) {
  std::ifstream in(path, std::ios::binary);
  if (!in || std::filesystem::is_directory(path)) throw std::runtime_error(path + ": cannot open this as a file");
  return read_edges(in, path, options);
}

} // namespace graphs
