// What a form's descriptor says about its captures and its scalars, before any of its code is read.
#pragma once

#include <ferry/runtime/abi/descriptor.hpp>

namespace ferry::prove {

/// Holds any signed or unsigned number of 64 bits, and sums of a few.
using wide = __int128;
std::string to_text(wide number);

/// A number that the host gives to all items of a launch.
struct scalar {
  std::string name;
  std::string place; ///< The same in all forms of the kernel.
  unsigned bits = 0;
  bool is_signed = true;
  bool is_integer = true;

  wide least() const { return is_signed ? -(wide{1} << (bits - 1)) : 0; }
  wide most() const { return least() + (wide{1} << bits) - 1; }
};

/// Each scalar of the form that a trace may hold, under its name there.
std::vector<scalar> traced_scalars(const detail::form& code);

/// `type` is a letter of `capture::element`.
scalar describe_scalar(std::string name, std::string place, unsigned bytes, char type);

std::string name_of_capture(const detail::form& code, std::int32_t index);

/// A range's pointers, such as those to its begin and its end, are captures of their own.
std::int32_t first_pointer_of_range(const detail::form& code, std::int32_t index);

/// The way from the closure, or from a global variable, to some bytes of a capture.
std::string place_in(const detail::form& code, std::int32_t index, std::int64_t offset, unsigned bytes);

/// The names of those whose numbers or pointers reach the kernel as arguments.
std::vector<std::string> captures_read_by_launch(const detail::form& code);

} // namespace ferry::prove
