// Decides what a kernel's next build may take for granted. Drivers compile at run time anyway, and a constant divisor
// or a 32-bit index can halve a kernel's time.
#pragma once

#include <ferry/runtime/abi/descriptor.hpp>

#include <algorithm>
#include <span>

namespace ferry::detail {

/// What is known about an integer: all of it, that it is small, or nothing.
struct known_bits {
  static constexpr std::uint64_t small = 0x7fffffff;
  std::uint64_t mask = ~std::uint64_t{0}, bits = 0;

  static known_bits exactly(std::uint64_t value) { return {0, value}; }
  static known_bits range_of(std::uint64_t value) { return value <= small ? known_bits{small, 0} : known_bits{}; }
  bool is_exact() const { return mask == 0; }
  bool holds(std::uint64_t value) const { return ((value & mask) | bits) == value; }
  friend bool operator==(const known_bits&, const known_bits&) = default;
};

/// One for each of a form's knobs; or none, for the general build.
using assumptions = std::vector<known_bits>;

enum class variant_mode : std::uint8_t { off, automatic, eager };

/// The history of one form on one device.
class variant_policy {
public:
  /// `values` has one for each knob, and `work` estimates the launch's cost. The result is valid until the next call.
  const assumptions& choose(std::span<const knob> knobs, std::span<const std::uint64_t> values, double work,
                            variant_mode mode) {
    const bool counts = is_large(work, mode);
    if (counts) observe(knobs, values, work);
    const bool hot = is_hot(mode);
    if (const variant* built = find(knobs, values, hot)) return built->assumes;
    const bool specialise = hot && counts && automatic_ < most_automatic;
    if (!specialise)
      if (const variant* built = find(knobs, values, false)) return built->assumes;
    if (variants_.size() >= most_variants || !(specialise || std::ranges::any_of(knobs, &knob::marked)))
      return general_;

    const auto same_marks = [&](const variant& v) { return v.automatic && marks_match(v, knobs, values); };
    // Another marked value is no sign that the others change.
    if (specialise && (automatic_ == 0 || std::ranges::any_of(variants_, same_marks))) ++automatic_;
    // A kernel whose values keep changing gets variants that assume only their size.
    if (automatic_ > most_exact)
      for (std::size_t i = 0; i < knobs.size(); ++i)
        if (knobs[i].kind == knob_kind::value && seen_[i].is_exact()) seen_[i] = known_bits::range_of(seen_[i].bits);
    variant next{specialise ? seen_ : assumptions(knobs.size()), specialise};
    for (std::size_t i = 0; i < knobs.size(); ++i)
      if (knobs[i].marked) next.assumes[i] = known_bits::exactly(values[i]);
    return variants_.emplace_back(std::move(next)).assumes;
  }

  /// Smaller launches take what is there, and get a variant of their own only for marked values.
  static bool is_large(double work, variant_mode mode) { return work >= least_work || mode == variant_mode::eager; }
  /// Until then, each large launch brings a variant nearer.
  bool is_hot(variant_mode mode) const { return !seen_.empty() && (work_ >= hot_work || mode == variant_mode::eager); }

  bool has_variants() const { return !variants_.empty(); }

  /// Leaves only the general build.
  void give_up() { variants_.assign(most_variants, {}); }

  static constexpr std::size_t most_variants = 32;

private:
  struct variant {
    assumptions assumes;
    bool automatic = false;
  };
  /// In items without loops. A build takes about as long as 10^10 of them on a GPU, but a launch this large is seldom
  /// alone, and a first launch needs a build in any case.
  static constexpr double least_work = 1 << 16, hot_work = 1 << 22;
  static constexpr unsigned most_exact = 3, most_automatic = 5;

  void observe(std::span<const knob> knobs, std::span<const std::uint64_t> values, double work) {
    work_ += work;
    for (std::size_t i = seen_.size(); i < knobs.size(); ++i) {
      // Large values tend to be seeds or hashes, which would make each run of the program build again.
      const bool is_steady = knobs[i].kind == knob_kind::value
                                 ? knobs[i].divides || values[i] <= (1U << 24)
                                 : knobs[i].kind == knob_kind::group_size || values[i] == 0 ||
                                       (knobs[i].kind == knob_kind::untested && values[i] == ~std::uint64_t{0});
      seen_.push_back(is_steady ? known_bits::exactly(values[i]) : known_bits::range_of(values[i]));
    }
    for (std::size_t i = 0; i < knobs.size(); ++i)
      if (!seen_[i].holds(values[i])) seen_[i] = known_bits::range_of(values[i] | seen_[i].bits);
  }

  static bool marks_match(const variant& v, std::span<const knob> knobs, std::span<const std::uint64_t> values) {
    for (std::size_t i = 0; i < knobs.size(); ++i)
      if (knobs[i].marked && !v.assumes[i].holds(values[i])) return false;
    return true;
  }

  /// Earlier variants assume more, so the first that holds is the best.
  const variant* find(std::span<const knob> knobs, std::span<const std::uint64_t> values, bool automatic) const {
    const auto it = std::ranges::find_if(variants_, [&](const variant& v) {
      return v.automatic == automatic && v.assumes.size() == knobs.size() &&
             std::ranges::equal(v.assumes, values, &known_bits::holds);
    });
    return it == variants_.end() ? nullptr : &*it;
  }

  std::vector<variant> variants_;
  assumptions seen_, general_;
  double work_ = 0;
  unsigned automatic_ = 0;
};

} // namespace ferry::detail
