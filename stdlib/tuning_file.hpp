// The file of tuning results; docs/tuning.md describes its format.
#pragma once

#include <ferry/runtime/abi/hash.hpp>
#include <ferry/runtime/support/files.hpp>
#include <ferry/runtime/support/settings.hpp>

#include <map>

namespace ferry::detail {

struct tuning_file {
  static constexpr std::string_view title = "ferry-tuning ";
  static constexpr unsigned version = 1;

  std::map<std::string, std::string> winners; ///< By the line's other fields.
  bool damaged = false, newer = false;

  /// Keeps the sound lines of a damaged file.
  static tuning_file parse(std::string_view text) {
    tuning_file file;
    const auto next_line = [&] {
      std::string_view line = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(line.size() + 1, text.size()));
      if (line.ends_with('\r')) line.remove_suffix(1);
      return line;
    };
    unsigned found = 0;
    if (const std::string_view first = next_line(); first.starts_with(title))
      std::from_chars(first.data() + title.size(), first.data() + first.size(), found);
    file.newer = found > version;
    file.damaged = found == 0;
    while (found == version && !text.empty()) {
      const std::string_view line = next_line(), fields = line.substr(0, line.rfind('\t'));
      const std::size_t tab = fields.rfind('\t');
      if (tab != std::string_view::npos && line == with_checksum(fields))
        file.winners[std::string(fields.substr(0, tab))] = fields.substr(tab + 1);
      else
        file.damaged |= !line.empty();
    }
    return file;
  }

  static tuning_file load(const std::string& path) {
    if (::access(path.c_str(), F_OK) != 0) return {};
    return parse(read_file(path, std::size_t{64} << 20, writers::anyone).value_or(""));
  }

  std::string text() const {
    std::string all = std::string(title) + std::to_string(version) + "\n";
    for (const auto& [key, winner] : winners) all += with_checksum(key + "\t" + winner) + "\n";
    return all;
  }

  static std::string with_checksum(std::string_view fields) {
    return std::string(fields) + "\t" + std::to_string(hash_bytes(fields));
  }
};

/// `asked` is empty for the default. The result is empty if there is nowhere to keep the file.
inline std::string tuning_path(const std::string& asked) {
  if (!asked.empty()) return asked;
  if (const std::string_view own = setting("FERRY_TUNING_FILE"); !own.empty()) return std::string(own);
  return cache_folder().empty() ? "" : cache_folder() + "/tuning.txt";
}

/// Empty if the file has no such entry.
inline std::string recall_winner(const std::string& path, const std::string& key) {
  tuning_file file = tuning_file::load(path);
  if (file.damaged) report("the tuning file '" + path + "' is damaged; what it has lost is tuned again");
  return file.winners[key];
}

inline void remember_winner(const std::string& path, const std::string& key, const std::string& winner) {
  tuning_file file = tuning_file::load(path);
  if (file.newer) return report("the tuning file '" + path + "' is from a newer Ferry, and stays as it is");
  file.winners[key] = winner;
  if (!path.empty() && !replace_file(path, file.text())) report("cannot write the tuning file '" + path + "'");
}

} // namespace ferry::detail
