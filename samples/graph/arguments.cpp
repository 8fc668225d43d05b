#include "arguments.hpp"

#include "generate.hpp"

#include <charconv>
#include <cstdio>
#include <sstream>
#include <stdexcept>

namespace graphs {

const char* const usage = R"(usage: graph COMMAND (FILE | --grid ROWSxCOLUMNS | --power-law VERTICESxLINKS) [OPTION...]

Commands; each result is verified on the host:
  bfs            breadth-first search
  sssp           shortest paths, with a worklist
  sssp-matrix    shortest paths, as min-plus products of a matrix and a vector
  mis            maximal independent set
  colour         greedy colouring
  betweenness    betweenness centrality, by hops
  mst            minimum spanning tree, or forest
  all            each of these

Options:
  --source ID      where searches start, numbered as in the file (default: the first vertex)
  --sources N      how many evenly spaced vertices betweenness starts from (default: 16)
  --mode MODE      persistent, launches or fastest (default); betweenness and mst are always persistent
  --compare        for bfs: time one persistent launch against a launch for each level
  --group-size N   items in a work-group (default: the runtime's choice)
  --seed N         for generated graphs (default: 1)

Options for a file that leaves a doubt:
  --format FORMAT  mtx (Matrix Market), dimacs, metis, pajek, edges (an edge list), counted (an edge list after a
                   line of counts), adjacency (a vertex and its neighbours on each line) or matrix
  --columns FROM,TO[,WEIGHT]
                   the columns of an edge list, as names or as positions from 1; without WEIGHT, every weight is 1
  --decimal MARK   point or comma

FILE has one of those formats, and at most 100,000,000 vertices and 1,000,000,000 edges.
Every edge is taken as undirected. Loops are dropped, and of parallel edges the lightest is kept.
)";

namespace {

std::uint64_t number(const std::string& text, const std::string& option, std::uint64_t least = 0) {
  std::uint64_t value = 0;
  const char* last = text.data() + text.size();
  const auto [end, problem] = std::from_chars(text.data(), last, value);
  if (problem != std::errc{} || end != last || value < least)
    throw std::invalid_argument(option + " needs a whole number, " + std::to_string(least) + " or more, not '" + text +
                                "'");
  return value;
}

std::pair<std::uint64_t, std::uint64_t> two_numbers(const std::string& text, const std::string& option) {
  const std::size_t x = text.find('x');
  if (x == std::string::npos)
    throw std::invalid_argument(option + " needs two numbers, as in 1000x8, not '" + text + "'");
  return {number(text.substr(0, x), option, 1), number(text.substr(x + 1), option, 1)};
}

ferry::round_mode mode_named(const std::string& name) {
  if (name == "persistent") return ferry::round_mode::persistent;
  if (name == "launches") return ferry::round_mode::launches;
  if (name == "fastest") return ferry::round_mode::fastest;
  throw std::invalid_argument("--mode needs persistent, launches or fastest, not '" + name + "'");
}

file_format format_named(const std::string& name) {
  if (name == "mtx") return file_format::matrix_market;
  if (name == "dimacs") return file_format::dimacs;
  if (name == "metis") return file_format::metis;
  if (name == "pajek") return file_format::pajek;
  if (name == "edges") return file_format::edges;
  if (name == "counted") return file_format::counted_edges;
  if (name == "adjacency") return file_format::adjacency;
  if (name == "matrix") return file_format::matrix;
  throw std::invalid_argument("--format needs mtx, dimacs, metis, pajek, edges, counted, adjacency or matrix, not '" +
                              name + "'");
}

decimal_mark mark_named(const std::string& name) {
  if (name == "point") return decimal_mark::point;
  if (name == "comma") return decimal_mark::comma;
  throw std::invalid_argument("--decimal needs point or comma, not '" + name + "'");
}

std::vector<std::string> columns_in(const std::string& text) {
  std::vector<std::string> columns;
  std::istringstream list(text);
  for (std::string column; std::getline(list >> std::ws, column, ',');) columns.push_back(column);
  if (columns.size() != 2 && columns.size() != 3)
    throw std::invalid_argument("--columns needs FROM,TO or FROM,TO,WEIGHT, not '" + text + "'");
  return columns;
}

void require_consistent(const read_options& reading, bool has_file) {
  const bool has_columns = !reading.columns.empty();
  if (!has_file && (reading.format || has_columns || reading.decimal))
    throw std::invalid_argument("--format, --columns and --decimal are for a file");
  const file_format format = reading.format.value_or(file_format::edges);
  if (has_columns && format != file_format::edges && format != file_format::counted_edges)
    throw std::invalid_argument("--columns is for edge lists");
}

} // namespace

arguments::arguments(std::span<const char* const> words) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string word = words[i];
    const auto value = [&]() -> std::string {
      if (++i == words.size()) throw std::invalid_argument(word + " needs a value");
      return words[i];
    };
    if (word == "--help" || word == "-h")
      help = true;
    else if (word == "--compare")
      compare = true;
    else if (word == "--grid")
      grid = value();
    else if (word == "--power-law")
      power_law = value();
    else if (word == "--format")
      reading.format = format_named(value());
    else if (word == "--columns")
      reading.columns = columns_in(value());
    else if (word == "--decimal")
      reading.decimal = mark_named(value());
    else if (word == "--source")
      source = number(value(), word);
    else if (word == "--sources")
      sources = number(value(), word, 1);
    else if (word == "--seed")
      seed = number(value(), word);
    else if (word == "--mode")
      style.mode = mode_named(value());
    else if (word == "--group-size")
      style.options.group_size = number(value(), word, 1);
    else if (word.starts_with('-'))
      throw std::invalid_argument("unknown option '" + word + "'");
    else if (command.empty())
      command = word;
    else if (file.empty())
      file = word;
    else
      throw std::invalid_argument("one file is enough; '" + word + "' is a second");
  }
  if (help) return;
  if (command.empty()) throw std::invalid_argument("give a command");
  if (!file.empty() + !grid.empty() + !power_law.empty() != 1)
    throw std::invalid_argument("give one graph after the command: a file, --grid or --power-law");
  if (compare && command != "bfs" && command != "all") throw std::invalid_argument("--compare is for bfs");
  require_consistent(reading, !file.empty());
}

graph arguments::load() const {
  if (!file.empty()) {
    listed_graph list = read_edges(file, reading);
    for (const std::string& note : list.notes) std::fprintf(stderr, "graph: %s\n", note.c_str());
    return {list.size, std::move(list.edges), list.first_id};
  }
  if (!grid.empty()) {
    const auto [rows, columns] = two_numbers(grid, "--grid");
    return make_grid(rows, columns, seed);
  }
  const auto [size, links] = two_numbers(power_law, "--power-law");
  return make_power_law(size, links, seed);
}

} // namespace graphs
