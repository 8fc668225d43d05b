// The function that a programmer calls: the launch's sizes, then plain pointers, then scalars.
#pragma once

#include "source/request.hpp"
#include "source/text.hpp"

#include <ferry/runtime/abi/primitives.hpp>

namespace ferry::tools {

inline constexpr char axis_letters[] = "xyz";
/// Each array in a group's memory starts at a multiple of this.
inline constexpr std::uint64_t shared_alignment = 16;

struct number_type {
  char letter; ///< As in `capture::element`, or `size_letter`.
  const char *in_c, *in_fortran;
};
inline constexpr char size_letter = 'z';
/// Null for any other character.
const number_type* number_type_of(char letter);

struct argument {
  enum class passing : std::uint8_t { value, object, array };

  bool is_pointer() const { return how != passing::value; }
  /// As in `const float* x`, with `qualifier` before the name.
  std::string declaration(const std::string& qualifier = "") const;

  std::string source; ///< What the user's program calls it.
  std::string meaning;
  passing how = passing::value;
  const number_type* number = nullptr; ///< Null for a pointer to anything but numbers of one type.
  bool written = false;
  std::string name{};
  std::string constant{}; ///< If it has one, it is no parameter.
};

/// Expressions for the three axes.
using per_axis = std::array<std::string, 3>;

struct entry_point {
  detail::launch_kind kind() const { return static_cast<detail::launch_kind>(kernel.kind); }
  bool may_fail() const { return has(detail::parameter_kind::failure); }
  bool has(detail::parameter_kind wanted) const {
    return llvm::any_of(code.parameters, [&](const detail::parameter& p) { return p.kind == wanted; });
  }
  /// The arguments that are no constants.
  std::vector<argument> parameters() const;
  /// Declares the others, as statements.
  std::string constants() const;

  const detail::descriptor& kernel;
  const detail::form& code;
  bool is_cuda = false;
  std::string name{};
  std::vector<argument> arguments{};
  per_axis size{};  ///< In indices for a flat launch, otherwise in groups.
  per_axis shape{}; ///< The items in a group.
  /// An expression for each of the form's parameters. Besides the arguments, they may use `ferry_x`, `ferry_y` and
  /// `ferry_z`, the origin of a piece; and the pointers `ferry_local`, `ferry_scratch` and `ferry_failure`.
  std::vector<std::string> values{};
  std::string local_bytes = "0";          ///< What `ferry_local` needs.
  std::vector<std::string> local_sizes{}; ///< The arguments that count the elements of each `local<T>`.
};

/// Chooses the form too. Refuses a kernel that needs more of Ferry's runtime than a launch.
entry_point make_entry_point(const detail::descriptor& kernel, const source_request& request);

} // namespace ferry::tools
