// Drivers' binaries on disk. A damaged one crashes some drivers, so an entry is used only if it is exactly as it was
// written. Whatever goes wrong here, the program is simply built again.
//
// An entry is: a checksum of the rest (8 bytes), the size of the key (8 bytes), the whole key, and the binary.
#pragma once

#include <ferry/runtime/abi/hash.hpp>
#include <ferry/runtime/support/files.hpp>
#include <ferry/runtime/support/settings.hpp>

#include <algorithm>
#include <ctime>
#include <dirent.h>
#include <memory>
#include <tuple>
#include <vector>

namespace ferry::detail {

inline std::string word_bytes(std::uint64_t word) { return {reinterpret_cast<const char*>(&word), sizeof word}; }

inline std::string make_cache_entry(std::string_view key, std::string_view binary) {
  const std::string rest = word_bytes(key.size()).append(key).append(binary);
  return word_bytes(hash_bytes(rest)) + rest;
}

/// The binary; empty if the entry is damaged or has another key.
inline std::string_view open_cache_entry(std::string_view entry, std::string_view key) {
  const std::string start = word_bytes(key.size()).append(key);
  constexpr std::size_t checksum = sizeof(std::uint64_t);
  if (entry.size() < checksum) return {};
  const std::string_view rest = entry.substr(checksum);
  return rest.starts_with(start) && entry.starts_with(word_bytes(hash_bytes(rest))) ? rest.substr(start.size()) : "";
}

class program_cache {
public:
  bool enabled() const { return limit_ != 0 && !folder_.empty(); }

  /// Empty if there is no sound entry.
  std::string load(std::string_view key) const {
    const std::string entry = read_file(path_of(key), limit_, writers::this_user).value_or("");
    const std::string_view binary = open_cache_entry(entry, key);
    if (!binary.empty()) utimensat(AT_FDCWD, path_of(key).c_str(), nullptr, 0); // Only steers what is dropped first.
    return std::string(binary);
  }

  void store(std::string_view key, std::string_view binary) const {
    const std::string entry = make_cache_entry(key, binary);
    if (entry.size() <= limit_ && replace_file(path_of(key), entry)) trim();
  }

private:
  static constexpr std::string_view prefix = "ferry-program-";

  std::string path_of(std::string_view key) const { return join({folder_, "/", prefix, hash_bytes(key)}); }

  /// Drops the entries that were used longest ago. The folder may hold other files too.
  void trim() const {
    const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(folder_.c_str()), closedir);
    if (!folder) return;
    std::vector<std::tuple<std::time_t, long, std::size_t, std::string>> entries;
    while (const dirent* entry = readdir(folder.get()))
      if (struct stat about{}; std::string_view(entry->d_name).starts_with(prefix) &&
                               fstatat(dirfd(folder.get()), entry->d_name, &about, AT_SYMLINK_NOFOLLOW) == 0 &&
                               about.st_uid == geteuid())
        entries.emplace_back(about.st_mtim.tv_sec, about.st_mtim.tv_nsec, about.st_size, entry->d_name);
    std::sort(entries.begin(), entries.end(), std::greater());
    std::size_t total = 0;
    for (const auto& [seconds, nanoseconds, size, name] : entries) {
      total += size;
      if (total > limit_) unlinkat(dirfd(folder.get()), name.c_str(), 0);
    }
  }

  std::string folder_ = cache_folder();
  std::size_t limit_ = number_setting("FERRY_CACHE_SIZE", 256, "a number of MiB") << 20;
};

} // namespace ferry::detail
