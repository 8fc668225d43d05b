#include "table.hpp"

#include "names.hpp"

#include <algorithm>
#include <set>
#include <span>

namespace graphs {
namespace {

constexpr std::size_t most_sampled_rows = 1000, most_sampled_bytes = 1 << 22, most_lines_above = 50;

table_row current_row(const line_reader& lines) {
  return {lines.line(), lines.text(), {lines.fields().begin(), lines.fields().end()}};
}

split_line split_row(const table_row& row, dialect style) {
  split_line result;
  split(row.text, style, result);
  return result;
}

std::size_t numbers_in(const table_row& row) { return std::ranges::count_if(row.fields, is_number); }

std::size_t names_in(const table_row& row) {
  std::set<std::string> names(row.fields.begin(), row.fields.end());
  names.erase("");
  return names.size();
}

bool is_data(const table_row& row) { return numbers_in(row) >= 2 || numbers_in(row) == row.fields.size(); }

bool names_both_ends(const table_row& row) {
  return std::ranges::any_of(row.fields, names_source) && std::ranges::any_of(row.fields, names_target);
}

/// Whether `row` has a field for each of those of `data`. R leaves out the name of its first column.
bool lines_up(const table_row& row, const table_row& data) {
  for (const dialect style : {dialect{}, dialect{.comments = false}, dialect{.separator = '\t'}}) {
    const split_line names = split_row(row, style), values = split_row(data, style);
    const std::size_t unnamed = names.separator == values.separator ? 1 : 0;
    if (names.fields.size() >= 2 && names.fields.size() <= values.cells &&
        names.cells + unnamed >= values.fields.size())
      return true;
  }
  return false;
}

bool is_heading_of(const table_row& row, const table_row& next) {
  return numbers_in(row) == 0 && is_data(next) && lines_up(row, next);
}

/// As in "4 towns and 5 roads".
bool is_title_with_numbers(const table_row& row, const table_row& next) {
  const bool starts_like_edge = is_number(row.field(0)) && is_number(row.field(1));
  const bool has_words = row.fields.size() - std::ranges::count(row.fields, "") >= numbers_in(row) + 2;
  return has_words && !starts_like_edge && numbers_in(next) == next.fields.size() &&
         row.fields.size() != next.fields.size();
}

bool counts_up(std::span<const std::string> fields) {
  double number = fields[0] == "0" ? 0 : 1;
  return std::ranges::all_of(fields, [&](const std::string& name) { return parse_whole(name) == number++; });
}

/// pandas numbers columns that have no names. Such a heading shows by the empty place above the index, or by the
/// diagonal of zeros of a matrix below it.
bool starts_with_numbered_heading(std::span<const table_row> rows) {
  const std::span<const std::string> names = rows[0].fields;
  if (rows.size() < 2 || names.size() < 3) return false;
  if (names[0].empty()) return !rows[1].field(0).empty() && counts_up(names.subspan(1));
  if (rows.size() != names.size() + 1 || !counts_up(names)) return false;
  for (std::size_t i = 0; i < names.size(); ++i)
    if (parse_plain(rows[i + 1].field(i)) != 0.0) return false;
  return true;
}

void take_sample(line_reader& lines, table& layout) {
  lines.rewind();
  std::size_t bytes = 0;
  while (layout.sample.size() < most_sampled_rows && (bytes < most_sampled_bytes || layout.sample.size() < 4)) {
    layout.sample_is_all = !lines.next_line();
    if (layout.sample_is_all) return;
    lines.complete_quotes();
    if (!lines.fields().empty()) {
      layout.sample.push_back(current_row(lines));
      bytes += lines.text().size();
    } else if (layout.sample.empty() && is_comment(lines.text())) {
      layout.comments.push_back(lines.text());
    }
  }
}

/// The index of the first row among the file's first lines, or their number if there is none.
std::size_t find_first_row(std::span<const table_row> rows) {
  // Above a heading that is beyond doubt, a title may have numbers, and up to two lines may have counts.
  std::size_t lines_of_numbers = 0;
  for (std::size_t at = 0; at + 1 < std::min(rows.size(), most_lines_above) && lines_of_numbers <= 2; ++at) {
    if (!is_data(rows[at]) && names_both_ends(rows[at])) {
      const bool has_units = at + 2 < rows.size() && numbers_in(rows[at + 1]) == 0 && is_data(rows[at + 2]);
      const std::size_t first = at + (has_units ? 2 : 1);
      if (lines_up(rows[at], rows[first])) return first;
    }
    if (is_data(rows[at]) && !rows[at].has_only_whole_numbers() && is_number(rows[at].field(0))) break;
    lines_of_numbers += rows[at].has_only_whole_numbers();
  }

  std::size_t first = std::ranges::find_if(rows, is_data) - rows.begin();
  if (first == rows.size()) return first;
  if (first + 1 < rows.size() && is_title_with_numbers(rows[first], rows[first + 1])) ++first;
  const bool is_under_heading = first > 0 && is_heading_of(rows[first - 1], rows[first]);
  if (!is_under_heading && starts_with_numbered_heading(rows.subspan(first))) return first + 1;
  // A line with a number and a row's shape is a faulty row, which must not pass for a title.
  const auto is_faulty_row = [&](const table_row& row) {
    return numbers_in(row) != 0 && row.fields.size() == rows[first].fields.size();
  };
  while (first > 0 && is_faulty_row(rows[first - 1])) --first;
  return first;
}

/// Of the lines that may be the heading, the best names both ends of an edge, has the most different names, and is the
/// last.
void take_heading_from_titles(table& layout) {
  const auto merit = [](const table_row& row) {
    return std::tuple(names_both_ends(row), row.has_pair_of_names(), names_in(row), row.line);
  };
  for (const table_row& row : layout.titles)
    if (lines_up(row, layout.sample[0]) && (!layout.heading || merit(row) > merit(*layout.heading)))
      layout.heading = row;
  if (!layout.heading) return;
  std::erase_if(layout.titles, [&](const table_row& row) { return row.line == layout.heading->line; });

  // Tabs may stand around empty names, or names with spaces. A name may have a comment's mark.
  table_row& heading = *layout.heading;
  split_line names = split_row(heading, {});
  for (const dialect style : {dialect{.comments = false}, dialect{.separator = '\t'}}) {
    const split_line other = split_row(heading, style), values = split_row(layout.sample[0], style);
    const bool applies = style.separator == ' ' || (other.separator == '\t' && names.separator == ' ');
    if (applies && other.cells == values.cells) names = other;
  }
  heading.fields.assign(names.fields.begin(), names.fields.end());
  // The last columns may have values and no names.
  heading.fields.resize(std::clamp(layout.sample[0].fields.size(), names.fields.size(), names.cells));
  layout.separator = names.separator;
}

/// NumPy and SNAP write the heading as a comment.
void take_heading_from_comments(table& layout) {
  if (layout.comments.empty()) return;
  const table_row& first = layout.sample[0];
  std::string text = layout.comments.back();
  std::erase_if(text, [](char c) { return c == '#' || c == '%' || c == '/'; });
  table_row heading{first.line, text, {}};
  for (const std::string_view name : split_row(heading, {}).fields) heading.fields.emplace_back(name);
  // Most comments are sentences, so only names that leave no doubt make a heading.
  const auto count = [&](auto test) { return std::ranges::count_if(heading.fields, test); };
  const bool has_ends = count(names_source) == 1 && count(names_target) == 1;
  const bool has_names = has_ends || (heading.has_pair_of_names() && count(is_known_name) + count(names_label) > 0);
  if (has_names && heading.fields.size() == first.fields.size()) layout.heading = heading;
}

/// Splits the sample as `row_reader` will, and drops the rows that are not data.
void split_sample_again(line_reader& lines, table& layout) {
  const std::size_t last_line = layout.sample.back().line;
  std::vector<table_row> sample;
  for (row_reader rows(lines, layout); lines.line() < last_line && rows.next();) sample.push_back(current_row(lines));
  if (sample.empty()) lines.fail("the file has no vertices");
  layout.sample = std::move(sample);
}

} // namespace

bool table_row::has_only_whole_numbers() const {
  return std::ranges::all_of(fields, [](const std::string& text) { return parse_whole(text).has_value(); });
}

bool table_row::has_pair_of_names() const { return std::ranges::adjacent_find(fields, names_pair) != fields.end(); }

std::size_t table::width() const { return std::max(heading ? heading->fields.size() : 0, sample[0].fields.size()); }

bool table::is_total(std::size_t column, std::string_view text) const {
  constexpr std::string_view words[] = {"total", "totals", "total:", "grand total", "subtotal", "sum", "sum:"};
  // The first row sums up nothing, so there the word is a name.
  return std::ranges::find(words, text) != std::end(words) && sample[0].field(column) != text;
}

table survey_table(line_reader& lines) {
  table layout;
  take_sample(lines, layout);
  std::vector<table_row>& rows = layout.sample;
  std::size_t first = find_first_row(rows);
  const bool has_only_heading =
      first == rows.size() && (rows.empty() || (rows.size() == 1 && numbers_in(rows[0]) == 0));
  if (has_only_heading) lines.fail("the file has no vertices");
  if (rows.size() == 1) first = 0;
  if (first == rows.size() || first > most_lines_above)
    lines.fail_at(rows[1].line, "expected two vertices as whole numbers, between spaces, tabs, commas, semicolons or "
                                "bars, but found " +
                                    excerpt(rows[1].text));

  // The counts of vertices and edges may have a line each.
  const std::size_t after_counts = std::min(first + 2, rows.size() - 1);
  while (first < after_counts && rows[first].fields.size() == 1) ++first;
  // A heading may follow them.
  const bool is_above_heading = rows[first].has_only_whole_numbers() && first + 2 < rows.size() &&
                                is_heading_of(rows[first + 1], rows[first + 2]);
  if (is_above_heading) ++first;
  if (first + 1 < rows.size() && is_heading_of(rows[first], rows[first + 1])) ++first;

  for (std::size_t at = 0; at < first; ++at) {
    const bool has_counts =
        rows[at].has_only_whole_numbers() && !starts_with_numbered_heading(std::span(rows).subspan(at));
    (has_counts ? layout.counts : layout.titles).push_back(rows[at]);
  }
  rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(first));

  take_heading_from_titles(layout);
  if (!layout.heading) take_heading_from_comments(layout);
  if (layout.heading) split_sample_again(lines, layout);
  return layout;
}

row_reader::row_reader(line_reader& lines, const table& layout)
    : lines_(lines), layout_(layout), first_line_(layout.sample[0].line),
      width_(layout.heading ? layout.heading->fields.size() : layout.width()) {
  lines.rewind();
}

bool row_reader::next() {
  while (lines_.next_record()) {
    lines_.complete_quotes();
    // Files that were joined repeat their heading.
    const bool is_heading = layout_.heading && lines_.text() == layout_.heading->text;
    if (lines_.line() < first_line_ || is_heading) continue;
    fits_ = split_to_fit();
    return true;
  }
  return false;
}

bool row_reader::split_to_fit() {
  if (lines_.fields().size() == width_ && layout_.separator != '\t') return true;
  if (!layout_.heading) return false;
  // Text in a cell may have another separator or a comment's mark, and tabs may only be there to align the columns.
  const char separator = layout_.separator;
  for (const dialect style : {dialect{separator}, dialect{separator, false}, dialect{}}) {
    const split_line& row = lines_.split_as(style);
    if (row.fields.size() <= width_ && row.cells >= width_) return true;
  }
  return false;
}

} // namespace graphs
