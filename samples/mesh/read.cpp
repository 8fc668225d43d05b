#include "read.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace meshes {
namespace {

/// The lines of a file that have more than a comment, as fields.
class row_reader {
public:
  explicit row_reader(const text_file& file) : name_(file.name), rest_(file.text) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
  }

  bool next_row() {
    fields_.clear();
    while (fields_.empty() && !rest_.empty()) {
      const std::string_view line = take_line();
      if (line.find('\0') != std::string_view::npos) fail("a zero byte, as in UTF-16; save the file as UTF-8 text");
      split(line.substr(0, line.find('#')));
    }
    return !fields_.empty();
  }

  std::size_t size() const { return fields_.size(); }
  std::size_t line() const { return line_; }

  double number(std::size_t field, const char* what) const {
    std::string_view text = fields_[field];
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    double value = 0;
    const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (problem != std::errc{} || end != text.data() + text.size() || !std::isfinite(value))
      refuse(field, what, text.find(',') == std::string_view::npos ? "a finite number" : "a number without commas");
    return value;
  }

  /// It may be written as a real number, as NumPy and MATLAB do.
  id whole_number(std::size_t field, const char* what, id least, id most) const {
    const double value = number(field, what);
    if (value >= least && value <= most && value == std::floor(value)) return static_cast<id>(value);
    refuse(field, what,
           least == most ? std::to_string(least)
                         : "a whole number from " + std::to_string(least) + " to " + std::to_string(most));
  }

  [[noreturn]] void refuse(std::size_t field, const char* what, const std::string& expected) const {
    constexpr std::size_t longest_quote = 40;
    std::string quote(fields_[field].substr(0, longest_quote));
    std::replace_if(quote.begin(), quote.end(), [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
    fail(what + (" must be " + expected) + ", not '" + quote + "'");
  }
  [[noreturn]] void fail(const std::string& cause) const { fail_at(std::max<std::size_t>(line_, 1), cause); }
  [[noreturn]] void fail_at(std::size_t line, const std::string& cause) const {
    throw std::runtime_error(name_ + ":" + std::to_string(line) + ": " + cause);
  }

private:
  std::string_view take_line() {
    const std::string_view line = rest_.substr(0, rest_.find_first_of("\r\n"));
    rest_.remove_prefix(line.size());
    if (!rest_.empty()) rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
    ++line_;
    return line;
  }

  /// The first row has only counts, so commas there are separators. In other files they may be decimal marks.
  void split(std::string_view line) {
    if (!has_begun_ && line.find(',') != std::string_view::npos) separators_ = " \t\f\v;,";
    for (std::size_t start = 0; (start = line.find_first_not_of(separators_, start)) != std::string_view::npos;) {
      std::string_view field = line.substr(start, line.find_first_of(separators_, start) - start);
      start += field.size();
      if (field.ends_with(',')) field.remove_suffix(1);
      if (field.size() >= 2 && field.starts_with('"') && field.ends_with('"'))
        field = field.substr(1, field.size() - 2);
      if (!field.empty()) fields_.push_back(field);
    }
    has_begun_ |= !fields_.empty();
  }

  std::string name_;
  std::string_view rest_, separators_ = " \t\f\v;";
  std::vector<std::string_view> fields_;
  std::size_t line_ = 0;
  bool has_begun_ = false;
};

constexpr id most_attributes = 1'000'000;

/// The first row: a count, and then up to `most_fields` - 1 numbers that have defaults.
id read_count(row_reader& rows, const char* what, id least, id most, std::size_t most_fields) {
  if (!rows.next_row()) rows.fail(std::string("the file is empty; it must start with ") + what);
  const id count = rows.whole_number(0, what, least, most);
  if (rows.size() > most_fields)
    rows.fail("the header has " + std::to_string(rows.size()) + " fields, and may have " + std::to_string(most_fields));
  return count;
}

/// Calls `read` for each of `count` rows, which are numbered in order from 0 or 1. Returns the first number.
template <class Read> id read_rows(row_reader& rows, id count, std::size_t fields, const char* plural, Read read) {
  const std::string promised = "the header promises " + std::to_string(count) + " " + plural;
  id first = 0;
  for (id i = 0; i < count; ++i) {
    if (!rows.next_row()) rows.fail(promised + ", but the file ends after " + std::to_string(i));
    if (rows.size() != fields)
      rows.fail("the header calls for " + std::to_string(fields) + " fields, but this line has " +
                std::to_string(rows.size()));
    if (i == 0) first = rows.whole_number(0, "the first row's number", 0, 1);
    rows.whole_number(0, "this row's number", first + i, first + i);
    read();
  }
  if (rows.next_row()) rows.fail(promised + ", but the file goes on");
  return first;
}

double read_coordinate(const row_reader& rows, std::size_t field) {
  const double value = rows.number(field, "a coordinate");
  if (value != 0 && (std::abs(value) < least_coordinate || std::abs(value) > largest_coordinate))
    rows.refuse(field, "a coordinate", "0, or of a magnitude from 1e-40 to 1e30");
  return value;
}

void read_vertices(const text_file& file, mesh& m) {
  row_reader rows(file);
  const id count = read_count(rows, "the number of vertices", 3, most_vertices, 4);
  if (rows.size() > 1) rows.whole_number(1, "the number of dimensions", 2, 2);
  const id attributes = rows.size() > 2 ? rows.whole_number(2, "the number of attributes", 0, most_attributes) : 0;
  const id markers = rows.size() > 3 ? rows.whole_number(3, "the number of boundary markers", 0, 1) : 0;
  m.first_number = read_rows(rows, count, 3 + attributes + markers, "vertices",
                             [&] { m.points.push_back({read_coordinate(rows, 1), read_coordinate(rows, 2)}); });
}

void read_triangles(const text_file& file, mesh& m) {
  row_reader rows(file);
  const id count = read_count(rows, "the number of triangles", 1, most_triangles, 3);
  const double nodes = rows.size() > 1 ? rows.number(1, "the number of nodes in a triangle") : 3;
  if (nodes != 3 && nodes != 6) rows.refuse(1, "the number of nodes in a triangle", "3 or 6");
  const id attributes = rows.size() > 2 ? rows.whole_number(2, "the number of attributes", 0, most_attributes) : 0;

  const auto corner = [&](std::size_t field) {
    return rows.whole_number(field, "a vertex", m.first_number, m.first_number + m.points.size() - 1) - m.first_number;
  };
  std::vector<std::size_t> lines;
  read_rows(rows, count, 1 + static_cast<id>(nodes) + attributes, "triangles", [&] {
    m.triangles.push_back({{corner(1), corner(2), corner(3)}, {}});
    lines.push_back(rows.line());
  });
  try {
    connect(m);
  } catch (const bad_triangle& problem) {
    rows.fail_at(lines[problem.culprit], problem.what());
  }
}

std::string contents_of(const std::string& path) {
  std::ifstream in(path, std::ios::binary);
  if (!in) throw std::runtime_error("cannot open " + path + ": " + std::strerror(errno));
  if (std::filesystem::is_directory(path)) throw std::runtime_error(path + " is a folder");
  std::ostringstream text;
  text << in.rdbuf();
  return std::move(text).str();
}

} // namespace

mesh read_mesh(const text_file& nodes, const text_file& elements) {
  mesh m;
  read_vertices(nodes, m);
  read_triangles(elements, m);
  return m;
}

mesh read_mesh(const std::string& path) {
  const bool is_upper_case = path.ends_with(".NODE") || path.ends_with(".ELE");
  const bool has_suffix = is_upper_case || path.ends_with(".node") || path.ends_with(".ele");
  const std::string base = has_suffix ? path.substr(0, path.rfind('.')) : path;
  const std::string nodes = base + (is_upper_case ? ".NODE" : ".node");
  const std::string elements = base + (is_upper_case ? ".ELE" : ".ele");
  return read_mesh({nodes, contents_of(nodes)}, {elements, contents_of(elements)});
}

} // namespace meshes
