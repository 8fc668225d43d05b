// The launches that a proof covers.
#pragma once

#include "kernel.hpp"
#include "trace.hpp"

namespace ferry::prove {

struct range {
  wide low = 0, high = 0;

  bool is_one_value() const { return low == high; }
  auto operator<=>(const range&) const = default;
};

/// Something about the launch is at most `limit`, a value that the kernel computes from scalars alone.
struct precondition {
  enum class subject : std::uint8_t {
    one,
    groups, ///< Of a flat launch, its size.
    group_size,
    items, ///< The product of those two.
  } bounded;
  unsigned axis = 0;
  const llvm::Value* limit = nullptr;
  bool is_squared = false; ///< The limit is that value times itself.
};

struct launches {
  by_axis<range> groups, group_size;
  std::vector<range> scalars;
  std::vector<precondition> preconditions{};
  /// The items in a sub-group: in Ferry's own, and in the user's.
  std::array<unsigned, 2> lanes{32, 32};
  bool wraps = true; ///< See `arithmetic`.

  bool has_ranges_of(const launches& other) const {
    return groups == other.groups && group_size == other.group_size && scalars == other.scalars;
  }
};

inline constexpr wide most_groups = (wide{1} << 31) - 1, most_group_size = 1024;

/// Any sizes and any scalars.
launches all_launches(const kernel& code);

/// One launch of a trace. What the trace does not say stays open.
launches as_traced(const kernel& code, const detail::descriptor& description, const tools::trace::launch& traced);

/// What may be needed to keep the kernel's writes apart, such as that a row is no longer than its stride. The strongest
/// come first.
std::vector<precondition> guess_preconditions(const kernel& code);
/// The same where the stride is a constant, as in `y * 640 + x`. None of these can contradict another.
std::vector<precondition> guess_constant_preconditions(const kernel& code);

std::string describe(const kernel& code, const precondition& one);
/// Such as "the size" or "the group size along y".
std::string describe(const kernel& code, precondition::subject what, unsigned axis);

} // namespace ferry::prove
