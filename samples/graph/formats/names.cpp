#include "names.hpp"

#include <algorithm>
#include <vector>

namespace graphs {
namespace {

using word_list = std::initializer_list<std::string_view>;

bool is_among(std::string_view word, word_list list) { return std::ranges::find(list, word) != list.end(); }

std::vector<std::string> words_of(const std::string& name) {
  std::vector<std::string> words(1);
  for (const char c : name) {
    const bool is_in_word = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
    if (is_in_word)
      words.back() += c;
    else if (!words.back().empty())
      words.emplace_back();
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

bool has_word(const std::string& name, word_list list) {
  return std::ranges::any_of(words_of(name), [&](const std::string& word) { return is_among(word, list); });
}

/// The name without punctuation, and without the words that any column of vertices may have.
std::string core_of(const std::string& name) {
  std::string core;
  for (const std::string& word : words_of(name)) core += word;
  for (const std::string_view filler : {"id", "node", "vertex"}) {
    if (core.ends_with(filler)) core.resize(core.size() - filler.size());
    if (core.starts_with(filler)) core.erase(0, filler.size());
  }
  return core;
}

/// A word at either end counts, as in "from_city", but not one within, as in "distance_to_coast".
bool names_end(const std::string& name, word_list list) {
  if (is_among(core_of(name), list)) return true;
  const std::vector<std::string> words = words_of(name);
  const bool has_end_word = !words.empty() && (is_among(words.front(), list) || is_among(words.back(), list));
  return has_end_word && hint_of_weight(name) == weight_hint::none;
}

} // namespace

bool names_source(const std::string& name) { return names_end(name, {"source", "src", "from", "origin"}); }
bool names_target(const std::string& name) {
  return names_end(name, {"target", "dst", "dest", "destination", "to", "tgt"});
}

bool names_pair(const std::string& first, const std::string& second) {
  const std::string a = core_of(first), b = core_of(second);
  const auto is_either_way_among = [](const std::string& x, const std::string& y, word_list pairs) {
    return is_among(x + " " + y, pairs) || is_among(y + " " + x, pairs);
  };
  if (is_either_way_among(
          a, b, {"u v", "x y", "i j", "s t", "row col", "row column", "start end", "tail head", "parent child"}))
    return true;
  if (a.empty() || a.size() != b.size()) return false;
  const std::size_t stem = a.size() - 1;
  return a.substr(0, stem) == b.substr(0, stem) &&
         is_either_way_among(a.substr(stem), b.substr(stem), {"0 1", "1 2", "a b"});
}

weight_hint hint_of_weight(const std::string& name) {
  if (name == "weight") return weight_hint::weight;
  if (is_among(name, {"w", "cost", "length", "distance", "value"})) return weight_hint::usual_name;
  if (names_label(name)) return weight_hint::none;
  if (has_word(name, {"weight", "weights", "edgeweight", "wt", "cost", "costs", "length", "len", "distance", "dist"}))
    return weight_hint::within_name;
  if (has_word(name, {"km", "m", "miles", "metres", "meters", "time", "minutes", "seconds", "hours", "duration",
                      "price", "capacity", "count", "score", "strength", "latency"}))
    return weight_hint::unit;
  return weight_hint::none;
}

bool names_index(const std::string& name) {
  return name.empty() || name == "#" || name.starts_with("unnamed") || name.starts_with("...") ||
         is_among(core_of(name), {"index", "level0", "edge", "edgeno", "link", "rownames", "rowname", "rownumber"});
}

bool names_label(const std::string& name) {
  const std::vector<std::string> words = words_of(name);
  return !words.empty() &&
         is_among(words.back(), {"id",     "row",   "number", "rownum",   "edgenumber", "label",     "directed",
                                 "oneway", "idx",   "index",  "key",      "no",         "nr",        "code",
                                 "edgeid", "rowid", "fid",    "objectid", "osmid",      "timestamp", "ts",
                                 "date",   "year",  "type",   "kind",     "class",      "category",  "layer"});
}

bool is_known_name(const std::string& name) {
  return names_source(name) || names_target(name) || hint_of_weight(name) != weight_hint::none;
}

} // namespace graphs
