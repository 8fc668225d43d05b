#include "profile.hpp"

#include <algorithm>
#include <set>

namespace graphs {
namespace {

constexpr std::size_t too_many_for_chance = 4; // Rows.

bool is_date(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return c == '-' || c == '/' || c == '.'; }) >= 2;
}

bool is_amount(std::string_view text) {
  if (is_number(text) || text.starts_with('{')) return true;
  // A sign or a currency may come before the digits, but a letter makes a name of them, such as A1.
  const std::size_t first = text.find_first_of("0123456789abcdefghijklmnopqrstuvwxyz");
  return first != std::string::npos && is_digit(text[first]) && !is_date(text);
}

std::vector<const table_row*> rows_without_totals(const table& layout) {
  std::vector<const table_row*> rows;
  for (const table_row& row : layout.sample)
    if (!layout.is_row_of_totals(row.fields)) rows.push_back(&row);
  return rows;
}

std::vector<double> values_of(const table& layout, std::size_t column) {
  std::vector<double> values;
  for (const table_row* row : rows_without_totals(layout))
    values.push_back(parse_whole(row->field(column)).value_or(-1));
  return values;
}

} // namespace

std::string column_profile::label() const { return name.empty() ? std::to_string(index + 1) : excerpt(name); }

std::vector<column_profile> profile_columns(const table& layout) {
  const std::vector<const table_row*> rows = rows_without_totals(layout);
  std::vector<column_profile> columns;
  for (std::size_t index = 0; index < layout.width(); ++index) {
    column_profile column{index, std::string(layout.heading ? layout.heading->field(index) : "")};
    double position = rows.empty() ? 0 : parse_whole(rows[0]->field(index)).value_or(0);
    column.counts_rows = position <= 1 || rows.size() >= too_many_for_chance;
    std::optional<double> previous;
    for (const table_row* row : rows) {
      const std::string_view text = row->field(index);
      column.is_empty &= text.empty();
      column.has_amounts |= is_amount(text);
      const std::optional<double> value = parse_whole(text);
      column.is_whole &= value.has_value();
      column.counts_rows &= value == position++;
      column.rises &= value > previous;
      previous = value;
      column.is_arrow &= text == "->" || text == "--" || text == "-" || text == "<->";
    }
    columns.push_back(std::move(column));
  }
  return columns;
}

bool is_path_or_tree(const table& layout) {
  const std::vector<double> first = values_of(layout, 0), second = values_of(layout, 1);
  // Only the root has no row, so the others start at 1 or 2.
  bool parents_come_first = !first.empty() && first[0] <= 2;
  bool is_path = true, parents_come_last = true;
  for (std::size_t row = 0; row < first.size(); ++row) {
    const bool may_close_ring = row + 1 == first.size();
    is_path &= second[row] == first[row] + 1 || may_close_ring;
    parents_come_first &= second[row] < first[row];
    parents_come_last &= second[row] > first[row];
  }
  return is_path || parents_come_first || parents_come_last;
}

bool is_path_with_weights(const table& layout) {
  const std::vector<double> third = values_of(layout, 2);
  const auto most_vertices_of_path = static_cast<double>(third.size() + 1);
  return is_path_or_tree(layout) &&
         std::ranges::any_of(third, [&](double value) { return value > most_vertices_of_path + 1; });
}

bool may_be_indexed_edges(const table& layout) {

  const std::vector<double> from = values_of(layout, 1), to = values_of(layout, 2);
  if (from.size() < too_many_for_chance || is_path_or_tree(layout)) return false;
  return std::ranges::find_first_of(from, to) != from.end();
}

bool may_be_adjacency_lists(const table& layout) {

  const std::vector<double> self = values_of(layout, 0), left = values_of(layout, 1), right = values_of(layout, 2);
  std::set<std::pair<double, double>> arcs;
  for (std::size_t row = 0; row < self.size(); ++row) arcs.insert({{self[row], left[row]}, {self[row], right[row]}});
  const auto has_reverse = [&](const auto& arc) { return arcs.contains({arc.second, arc.first}); };
  return self.size() >= too_many_for_chance && std::ranges::all_of(arcs, has_reverse);
}

} // namespace graphs
