// Turns a form's captures into an entry point's arguments.
#pragma once

#include "source/entry_point.hpp"

namespace ferry::tools {

class capture_arguments {
public:
  explicit capture_arguments(const detail::form& code);

  /// Gives each argument its name, and returns them all: the pointers and then the scalars, each in the order in
  /// which they were captured. The functions below need those names.
  std::vector<argument> name_all(name_pool& names);

  /// For a parameter of the kinds `value`, `address`, `offset` and `memory`.
  std::string value_of(const detail::parameter& p) const;
  /// The bytes of all `local<T>`, with room to align the first.
  std::string local_bytes() const;
  std::vector<std::string> local_sizes() const;

  /// It writes a range, and reaches that from both of its ends. A form for distinct captures then does not hold.
  bool overlaps_itself = false;

private:
  /// The capture that holds an argument, and the source's name or else the offset.
  using key = std::tuple<std::int32_t, std::string, std::int64_t>;
  struct slot {
    argument given;
    std::vector<std::int64_t> order;
    std::size_t accessors = 0;
  };
  /// A capture's pointer is the argument at `start`; or it is so many elements after that as `size` says.
  struct pointer {
    key start;
    std::optional<key> size{};
  };

  std::vector<std::int64_t> path_to(std::int32_t holder, std::int64_t offset) const;
  key add_size(std::int32_t holder, std::int64_t offset, const std::string& range);
  void add_pointer(std::int32_t index, const std::string& pointer_name);
  void add_value(const detail::parameter& p);
  bool needs_whole_holder(const detail::parameter& p) const;
  bool is_read_from_holder(const detail::parameter& p) const;
  const argument& at(const key& which) const { return slots_.at(which).given; }
  std::string address_of(std::int32_t index) const;
  std::string local_offset(std::size_t end) const;

  const detail::form& code_;
  std::map<key, slot> slots_;
  std::map<std::int32_t, pointer> pointers_; ///< By capture.
  std::map<std::int32_t, key> locals_;       ///< The size of each `local<T>`, by capture.
  std::map<const detail::parameter*, key> scalars_;
};

} // namespace ferry::tools
