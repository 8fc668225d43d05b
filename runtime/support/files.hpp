// Whole files. New ones are private to their owner. This uses POSIX, as <filesystem> and <fstream> are slow to compile.
#pragma once

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <optional>
#include <string>
#include <string_view>
#include <sys/stat.h>
#include <unistd.h>

namespace ferry::detail {

enum class writers : unsigned char { this_user, anyone };

/// Empty unless it is a plain file of at most `limit` bytes that only `trusted` can have written.
inline std::optional<std::string> read_file(const std::string& path, std::size_t limit, writers trusted) {
  const bool is_open = trusted == writers::anyone;
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | (is_open ? 0 : O_NOFOLLOW));
  if (file < 0) return {};
  std::optional<std::string> bytes;
  struct stat about{};
  if (fstat(file, &about) == 0 && S_ISREG(about.st_mode) &&
      (is_open || (about.st_uid == geteuid() && (about.st_mode & (S_IWGRP | S_IWOTH)) == 0)) &&
      static_cast<std::size_t>(about.st_size) <= limit) {
    bytes.emplace(about.st_size, '\0');
    if (read(file, bytes->data(), bytes->size()) != about.st_size) bytes.reset();
  }
  close(file);
  return bytes;
}

/// Readers see the old file or the new one, never a part. Makes missing folders, and returns whether it succeeded.
inline bool replace_file(const std::string& path, std::string_view bytes) {
  for (std::size_t slash = path.find('/', 1); slash != std::string::npos; slash = path.find('/', slash + 1))
    mkdir(path.substr(0, slash).c_str(), S_IRWXU); // A failure that matters shows below.
  std::string draft = path + ".XXXXXX";
  const int file = mkostemp(draft.data(), O_CLOEXEC);
  if (file < 0) return false;
  while (!bytes.empty()) {
    const ssize_t written = write(file, bytes.data(), bytes.size());
    if (written <= 0 && errno != EINTR) break;
    if (written > 0) bytes.remove_prefix(written);
  }
  const bool done = close(file) == 0 && bytes.empty() && std::rename(draft.c_str(), path.c_str()) == 0;
  if (!done) unlink(draft.c_str());
  return done;
}

} // namespace ferry::detail
