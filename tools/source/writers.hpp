// The files that `ferry inspect` writes for other toolchains.
#pragma once

#include "source/entry_point.hpp"

namespace ferry::tools {

/// The files see a `failure_record` as words of 64 bits. The first is 0 until an item fails.
inline constexpr std::size_t failure_words = sizeof(detail::failure_record) / 8,
                             failure_site_word = offsetof(detail::failure_record, site) / 8;

std::string write_c(const entry_point& entry);
/// The interface of what `write_c` writes.
std::string write_fortran(const entry_point& entry);
std::string write_cuda(const entry_point& entry);

/// The comment at the top of a file. Its lines start with `mark`, and `manner` says how the entry point behaves.
std::string document(const entry_point& entry, const std::string& mark, const std::string& manner);

/// What `document` says about the C function.
std::string describe_c_function(const entry_point& entry);

/// A test for a group of more than `most_items` or of none, or for a `local<T>` so large that its bytes might wrap.
/// Empty if the entry point can be given neither.
std::string test_for_bad_sizes(const entry_point& entry, std::uint64_t most_items);

} // namespace ferry::tools
