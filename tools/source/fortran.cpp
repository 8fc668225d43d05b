// A Fortran module with the interface of the C file's entry point.
#include "source/writers.hpp"

namespace ferry::tools {

namespace {

/// Fortran has no unsigned integers, so the signed ones of their size stand in. `type(*)` takes any derived type.
std::string declare_in_fortran(const argument& one) {
  const char* manner = !one.is_pointer() ? "value" : one.written ? "intent(inout)" : "intent(in)";
  return formatted("      {0}, {1} :: {2}{3}\n", one.number ? one.number->in_fortran : "type(*)", manner, one.name,
                   one.how == argument::passing::array ? "(*)" : "");
}

} // namespace

std::string write_fortran(const entry_point& entry) {
  std::string names, declarations;
  for (const argument& one : entry.parameters()) {
    names += (names.empty() ? " &\n        " : ", &\n        ") + one.name;
    declarations += declare_in_fortran(one);
  }
  const std::string manner =
      describe_c_function(entry) + " Link the file that `ferry inspect --c` writes with the same options.";
  return document(entry, "!", manner) + formatted(R"(
module {0}_module
  implicit none
  private
  public :: {0}

  interface
    function {0}({1}) &
        bind(c, name="{0}") result(status)
      use, intrinsic :: iso_c_binding, only: c_int, c_size_t, c_float, c_double, &
          c_int8_t, c_int16_t, c_int32_t, c_int64_t
      implicit none
{2}      integer(c_int) :: status
    end function
  end interface
end module
)",
                                                  entry.name, names, declarations);
}

} // namespace ferry::tools
