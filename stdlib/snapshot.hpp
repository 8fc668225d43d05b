#pragma once

#include <ferry/copy.hpp>
#include <ferry/detail/collectives.hpp>

#include <cmath>
#include <cstring>
#include <vector>

namespace ferry::detail {

/// The elements that a range had at one time, kept on the host.
template <class T> class snapshot {
public:
  snapshot(queue& q, std::span<T> range) : range_(range), bytes_(range.size_bytes()) { ferry::copy(q, range, bytes_); }

  void restore(queue& q) const { ferry::copy(q, bytes_, range_); }

  /// Floating-point numbers may differ by `tolerance` times the larger of 1 and their size.
  bool agrees_with(const snapshot& other, double tolerance) const {
    if (bytes_ == other.bytes_) return true;
    if constexpr (std::equality_comparable<T>) {
      for (std::size_t i = 0; i < range_.size(); ++i)
        if (!agree(at(i), other.at(i), tolerance)) return false;
      return true;
    }
    return false;
  }

private:
  T at(std::size_t i) const {
    maybe<T> element;
    std::memcpy(static_cast<void*>(&element), &bytes_[i * sizeof(T)], sizeof(T));
    return element.value;
  }

  static bool agree(const T& a, const T& b, double tolerance) {
    if constexpr (std::is_floating_point_v<T>)
      if (a != b)
        return std::isfinite(a) && std::isfinite(b) ? std::abs(a - b) <= tolerance * std::max<T>(1, std::abs(a))
                                                    : std::isnan(a) && std::isnan(b);
    return a == b;
  }

  std::span<T> range_;
  std::vector<std::byte> bytes_;
};

} // namespace ferry::detail
