#include "columns.hpp"

#include "names.hpp"
#include "profile.hpp"

#include <algorithm>

namespace graphs {
namespace {

using column_list = std::vector<column_profile>;

constexpr const char* give_columns = "give --columns FROM,TO or --columns FROM,TO,WEIGHT, as names or positions";

template <class Test> column_list those_of(column_list columns, Test test) {
  std::erase_if(columns, [&](const column_profile& column) { return !test(column); });
  return columns;
}

/// Keeps those that pass, unless none does.
template <class Test> void prefer(column_list& columns, Test test) {
  if (std::ranges::any_of(columns, test)) columns = those_of(columns, test);
}

std::string labels_of(const column_list& columns) {
  constexpr std::size_t most_shown = 6;
  std::string text;
  for (const column_profile& column : columns | std::views::take(most_shown))
    text += (text.empty() ? "" : ", ") + column.label();
  return columns.size() > most_shown ? text + " and more" : text;
}

class column_chooser {
public:
  column_chooser(line_reader& lines, const table& layout)
      : lines_(lines), layout_(layout), columns_(profile_columns(layout)),
        line_(layout.heading ? layout.heading->line : layout.sample[0].line) {}

  edge_columns take(const std::vector<std::string>& given) const {
    edge_columns chosen{find(given.at(0)), find(given.at(1)), std::nullopt};
    if (given.size() > 2) chosen.weight = find(given[2]);
    if (chosen.from == chosen.to) lines_.fail_at(line_, "--columns gives the same column for both vertices");
    return chosen;
  }

  edge_columns infer() {
    if (columns_.size() < 2)
      lines_.fail_at(line_, "expected 'FROM TO' or 'FROM TO WEIGHT', but found " + excerpt(layout_.sample[0].text));
    if (!layout_.heading) return infer_without_heading();
    std::optional<edge_columns> chosen = ends_by_name();
    if (!chosen) chosen = ends_by_pair();
    if (!chosen) chosen = ends_by_position();
    chosen->weight = weight_by_name(*chosen);
    return *chosen;
  }

private:
  [[noreturn]] void doubt(const std::string& cause) const { lines_.fail_at(line_, cause + "; " + give_columns); }

  std::size_t find(const std::string& wanted) const {
    const std::optional<double> position = parse_whole(wanted);
    if (position && *position >= 1 && *position <= static_cast<double>(columns_.size()))
      return static_cast<std::size_t>(*position) - 1;
    const column_list named = those_of(columns_, [&](const auto& column) { return column.name == lower_case(wanted); });
    if (named.size() != 1)
      lines_.fail_at(line_, "--columns asks for " + excerpt(wanted) + ", which must be one of " + labels_of(columns_));
    return named[0].index;
  }

  /// Those that say something about an edge.
  column_list telling_columns() const {
    return those_of(columns_, [&](const column_profile& column) {
      const bool is_index = layout_.heading && names_index(column.name) && column.index < 2;
      return !column.is_empty && !column.is_arrow && !is_index;
    });
  }

  std::optional<std::size_t> end_named(bool (*names_end)(const std::string&)) const {
    column_list named = those_of(columns_, [&](const auto& column) { return names_end(column.name); });
    // A vertex may come with its name or its place, as in "source, source_name, source_x".
    prefer(named, [](const auto& column) { return column.has_amounts; });
    prefer(named, [](const auto& column) { return column.name.find_first_of(" _.-") == std::string::npos; });
    prefer(named, [](const auto& column) { return column.name.ends_with("id"); });
    if (named.size() > 1) doubt("the columns " + labels_of(named) + " may each hold the same end of an edge");
    if (named.empty()) return std::nullopt;
    return named[0].index;
  }

  std::optional<edge_columns> ends_by_name() const {
    const std::optional<std::size_t> from = end_named(names_source), to = end_named(names_target);
    if (!from || !to || from == to) return std::nullopt;
    // Gephi's "source" is a vertex, but beside "u" and "v" it may be where the data came from.
    if (!columns_[*from].has_amounts && !columns_[*to].has_amounts && ends_by_pair()) return std::nullopt;
    return edge_columns{*from, *to, std::nullopt};
  }

  std::optional<edge_columns> ends_by_pair() const {
    const column_list columns = those_of(
        telling_columns(), [](const auto& column) { return hint_of_weight(column.name) < weight_hint::within_name; });
    // Two other numbers before a pair may be the vertices themselves, with coordinates or times after them.
    std::size_t numbers_before = 0;
    for (std::size_t at = 0; at + 1 < columns.size() && numbers_before < 2; ++at) {
      if (names_pair(columns[at].name, columns[at + 1].name))
        return edge_columns{columns[at].index, columns[at + 1].index, std::nullopt};
      numbers_before += columns[at].has_amounts;
    }
    return std::nullopt;
  }

  edge_columns ends_by_position() const {
    column_list columns = telling_columns();
    if (columns.size() < 2 && columns_[0].name.empty()) doubt("only one column beside the index has values");
    if (columns.size() < 2) columns = columns_;
    const column_profile &first = columns[0], &second = columns[1];
    const auto may_be_vertex = [](const column_profile& column) {
      return column.has_amounts && hint_of_weight(column.name) == weight_hint::none;
    };
    const bool has_choice = columns.size() > 2;
    if (has_choice && (!may_be_vertex(first) || !may_be_vertex(second)))
      doubt("call the columns of the vertices 'source' and 'target', or put them first");

    if (has_choice && !first.is_whole && second.is_whole && columns[2].is_whole)
      doubt("the column " + first.label() + " has other values than vertex numbers");

    const bool third_may_be_vertex = has_choice && may_be_vertex(columns[2]) && columns[2].is_whole;
    const bool may_count_rows =
        first.counts_rows ? !is_path_with_weights(layout_) : first.rises && may_be_indexed_edges(layout_);
    const bool like_index = may_count_rows || (names_label(first.name) && !names_label(second.name));
    if (third_may_be_vertex && like_index && !names_source(first.name))
      doubt("the column " + first.label() + " may number the rows or hold vertices");
    return {first.index, second.index, std::nullopt};
  }

  std::optional<std::size_t> weight_by_name(const edge_columns& ends) {
    const auto hint = [](const column_profile& column) { return hint_of_weight(column.name); };
    column_list others = those_of(columns_, [&](const column_profile& column) {
      return column.index != ends.from && column.index != ends.to &&
             (column.has_amounts || hint(column) >= weight_hint::usual_name);
    });
    const auto is_before_ends = [&](const auto& column) { return column.index < std::min(ends.from, ends.to); };
    const auto is_index = [&](const column_profile& column) {
      if (column.name.empty()) return is_before_ends(column) || column.counts_rows;
      if (column.name == "node" || column.name == "vertex") return false;
      return names_index(column.name) ||
             (is_before_ends(column) && column.counts_rows && hint(column) == weight_hint::none);
    };
    std::erase_if(others, is_index);

    const auto is_label = [](const column_profile& column) { return names_label(column.name); };
    const column_list labels = those_of(others, is_label);
    std::erase_if(others, is_label);
    if (others.empty()) {
      if (!labels.empty()) lines_.note_at(line_, "every weight is 1; --columns can take it from " + labels_of(labels));
      return std::nullopt;
    }

    prefer(others, [&](const auto& column) { return hint(column) >= weight_hint::within_name; });
    prefer(others, [&](const auto& column) { return hint(column) == weight_hint::weight; });
    if (others.size() > 1) doubt("the columns " + labels_of(others) + " may each be the weight");
    const column_profile& weight = others[0];
    const bool may_be_id =
        (is_before_ends(weight) && weight.is_whole) || (weight.counts_rows && layout_.sample.size() > 2);
    if (hint(weight) == weight_hint::none && may_be_id)
      doubt("the column " + weight.label() + " may number the edges or be their weight");
    if (hint(weight) != weight_hint::weight)
      lines_.note_at(line_, "the weights are from column " + weight.label() + "; --columns can say otherwise");
    return weight.index;
  }

  /// KONECT's first comment gives the kind of network. Its columns are two vertices, a weight and a time.
  bool is_konect(std::string_view kind) const {
    split_line words;
    if (!layout_.comments.empty()) split(layout_.comments[0], {.comments = false}, words);
    return words.fields.size() == 3 && words.fields[0] == "%" && words.fields[1] == kind;
  }

  void require_no_unaligned_heading() const {
    if (layout_.titles.empty()) return;
    const table_row& above = layout_.titles.back();
    if (columns_.size() > 2 && std::ranges::any_of(above.fields, is_known_name))
      lines_.fail_at(above.line, "this heading does not have one name for each of the " +
                                     std::to_string(columns_.size()) + " columns; " + give_columns);
  }

  edge_columns infer_without_heading() {
    if (is_konect("bip"))
      lines_.fail_at(1, "a bipartite network numbers each side from 1; renumber one side, and give --columns 1,2");
    if (columns_.size() == 4 && (is_konect("sym") || is_konect("asym"))) return {0, 1, 2};
    require_no_unaligned_heading();

    const column_list columns = telling_columns();
    if (columns.size() <= 2)
      return columns.size() == 2 ? edge_columns{columns[0].index, columns[1].index, {}} : edge_columns{};
    const column_list amounts = those_of(columns, [](const auto& column) { return column.has_amounts; });
    if (amounts.size() > 3)
      doubt("expected 'FROM TO' or 'FROM TO WEIGHT', but found " + std::to_string(amounts.size()) +
            " numbers; unless this is for --format matrix, adjacency or metis");
    if (!columns[0].has_amounts || !columns[1].has_amounts) doubt("the first two columns do not hold vertex numbers");
    if (amounts.size() == 2) {
      lines_.note_at(line_, "every weight is 1, since column " + columns[2].label() + " has no numbers");
      return {columns[0].index, columns[1].index, std::nullopt};
    }

    if (columns_[0].counts_rows && columns_[1].is_whole && columns_[2].is_whole) {
      if (may_be_adjacency_lists(layout_))
        lines_.fail_at(line_, "each line may be a vertex and its neighbours, or an edge and its weight; "
                              "give --format adjacency or --columns 1,2,3");
      if (may_be_indexed_edges(layout_))
        lines_.fail_at(line_, "the first column may number the rows or hold vertices; "
                              "give --columns 2,3 or --columns 1,2,3");
    }
    return {amounts[0].index, amounts[1].index, amounts[2].index};
  }

  line_reader& lines_;
  const table& layout_;
  column_list columns_;
  std::size_t line_; ///< Where messages point.
};

} // namespace

edge_columns choose_columns(line_reader& lines, const table& layout, const std::vector<std::string>& given) {
  column_chooser chooser(lines, layout);
  return given.empty() ? chooser.infer() : chooser.take(given);
}

void name_row_names(const line_reader& lines, table& layout, bool columns_are_given) {
  if (!layout.heading || layout.heading->fields.size() == layout.width()) return;
  std::vector<std::string>& names = layout.heading->fields;
  const std::string& first_row = layout.sample[0].text;
  const bool only_first_is_quoted = first_row.starts_with('"') && !first_row.ends_with('"');
  const bool counts_rows = profile_columns(layout)[0].counts_rows && !is_path_or_tree(layout);
  if (only_first_is_quoted || counts_rows) {
    names.insert(names.begin(), "");
  } else if (!columns_are_given) {
    lines.fail_at(layout.heading->line, "the heading has " + std::to_string(names.size()) +
                                            " names, but the rows have " + std::to_string(layout.width()) +
                                            " fields; " + give_columns);
  } else {
    // Nothing says which name belongs to which field, so only positions will do.
    names.assign(layout.width(), "");
  }
}

} // namespace graphs
