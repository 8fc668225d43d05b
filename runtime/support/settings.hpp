// The environment's settings, and the user's folder for what Ferry keeps.
#pragma once

#include <ferry/runtime/support/report.hpp>

#include <charconv>
#include <cstdint>

namespace ferry::detail {

inline std::string_view setting(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

[[noreturn, gnu::cold]] inline void refuse_setting(const char* name, const char* choices) {
  raise({name, " is '", setting(name), "'; set it to ", choices, ", or unset it"});
}

[[gnu::cold]] inline std::size_t number_setting(const char* name, std::size_t otherwise, const char* meaning) {
  const std::string_view text = setting(name);
  std::uint32_t number = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (!text.empty() && (problem != std::errc{} || end != text.data() + text.size())) refuse_setting(name, meaning);
  return text.empty() ? otherwise : number;
}

[[gnu::cold]] inline bool switch_setting(const char* name) {
  const std::string_view text = setting(name);
  if (text == "on" || text == "1") return true;
  if (!text.empty() && text != "off" && text != "0") refuse_setting(name, "'on' or 'off'");
  return false;
}

/// Empty if the user has no home.
inline std::string cache_folder() {
  if (const std::string_view own = setting("FERRY_CACHE_DIR"); !own.empty()) return std::string(own);
  if (const std::string_view all = setting("XDG_CACHE_HOME"); !all.empty()) return std::string(all) + "/ferry";
  return setting("HOME").empty() ? "" : std::string(setting("HOME")) + "/.cache/ferry";
}

} // namespace ferry::detail
