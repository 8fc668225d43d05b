// Decides what a kernel's next build may take for granted. Drivers compile at run time anyway, and a constant divisor
// or a 32-bit index can halve a kernel's time.
#pragma once

#include <ferry/runtime/abi/descriptor.hpp>
#include <ferry/runtime/backend/build_choices.hpp>
#include <ferry/runtime/support/settings.hpp>

#include <algorithm>
#include <vector>

namespace ferry::detail {

inline bool all_hold(const assumptions& assumes, const std::vector<std::uint64_t>& values) {
  for (std::size_t i = 0; i < assumes.size(); ++i)
    if (!assumes[i].holds(values[i])) return false;
  return true;
}

enum class variant_mode : std::uint8_t { off, automatic, eager };

inline variant_mode variant_setting() {
  const std::string_view text = setting("FERRY_VARIANTS");
  if (text.empty() || text == "on" || text == "1") return variant_mode::automatic;
  if (text == "off" || text == "0") return variant_mode::off;
  if (text != "eager") refuse_setting("FERRY_VARIANTS", "'on', 'off' or 'eager'");
  return variant_mode::eager;
}

/// The history of one form on one device.
class variant_policy {
public:
  /// Call it once for each launch, before `choose`. `work` estimates the launch's cost.
  void count(double work, variant_mode mode) {
    if (is_large(work, mode)) work_ += work;
  }

  /// `values` has one for each knob. The result is valid until the next call.
  const assumptions& choose(const std::vector<knob>& knobs, const std::vector<std::uint64_t>& values, double work,
                            variant_mode mode) {
    const bool counts = is_large(work, mode);
    if (counts) observe(knobs, values);
    const bool hot = is_hot(mode);
    if (const variant* built = find(knobs, values, hot)) return built->assumes;

    const bool specialises = hot && counts && automatic_ < most_automatic && variants_.size() < most_variants;
    return specialises ? add_variant(knobs, values, true) : choose_by_marks(knobs, values);
  }

  /// As `choose`, but never an automatic variant.
  const assumptions& choose_by_marks(const std::vector<knob>& knobs, const std::vector<std::uint64_t>& values) {
    if (const variant* known = find(knobs, values, false)) return known->assumes;
    const bool has_marks = std::any_of(knobs.begin(), knobs.end(), [](const knob& k) { return k.marked; });
    return has_marks && variants_.size() < most_variants ? add_variant(knobs, values, false) : general_;
  }

  /// Smaller launches take what is there, and get a variant of their own only for marked values.
  static bool is_large(double work, variant_mode mode) { return work >= least_work || mode == variant_mode::eager; }
  /// Until then, each large launch brings a variant nearer.
  bool is_hot(variant_mode mode) const { return !seen_.empty() && (work_ >= hot_work || mode == variant_mode::eager); }

  bool has_variants() const { return !variants_.empty(); }
  bool is_latest(const assumptions& assumes) const { return has_variants() && variants_.back().assumes == assumes; }
  bool has_given_up() const { return variants_.size() == most_variants; }

  /// Leaves only the general build.
  [[gnu::cold]] void give_up() { variants_.assign(most_variants, {}); }

  static constexpr std::size_t most_variants = 32;
  /// In items without loops. A build takes about as long as 10^10 of them on a GPU, but a launch this large is seldom
  /// alone, and none waits for the build.
  static constexpr double least_work = 1 << 16, hot_work = 1 << 22;

private:
  struct variant {
    assumptions assumes;
    bool automatic = false;
  };
  static constexpr unsigned most_exact = 3, most_automatic = 5;

  /// Whether the value is likely to be the same in the next launch, and in the next run of the program.
  static bool looks_steady(const knob& k, std::uint64_t value) {
    // Large values tend to be seeds or hashes.
    constexpr std::uint64_t most_steady = 1U << 24;
    switch (k.kind) {
    case knob_kind::value: return k.divides || value <= most_steady;
    case knob_kind::untested: return value == 0 || value == ~std::uint64_t{0};
    case knob_kind::offset:
    case knob_kind::origin:
    case knob_kind::total:
    case knob_kind::flat_index: return value == 0;
    default: return value != any_value;
    }
  }

  void observe(const std::vector<knob>& knobs, const std::vector<std::uint64_t>& values) {
    for (std::size_t i = seen_.size(); i < knobs.size(); ++i)
      seen_.push_back(looks_steady(knobs[i], values[i]) ? known_bits::exactly(values[i])
                                                        : loosely(knobs[i], values[i]));
    for (std::size_t i = 0; i < knobs.size(); ++i)
      if (!seen_[i].holds(values[i])) seen_[i] = loosely(knobs[i], values[i] | seen_[i].bits);
  }

  static known_bits loosely(const knob& k, std::uint64_t value) {
    const bool is_offset = k.kind == knob_kind::offset || k.kind == knob_kind::local_offset;
    return is_offset ? known_bits::alignment_of(value) : known_bits::range_of(value);
  }

  /// Each value of such a knob has an automatic variant of its own, and is no sign that the other knobs change.
  static bool is_key(const knob& k) {
    return k.marked || k.kind == knob_kind::group_size || k.kind == knob_kind::group_shape ||
           k.kind == knob_kind::build_style;
  }

  /// An automatic variant assumes all that the large launches had in common; any other, only the marked values.
  [[gnu::cold]] const assumptions& add_variant(const std::vector<knob>& knobs, const std::vector<std::uint64_t>& values,
                                               bool automatic) {
    const auto has_same_keys = [&](const variant& v) { return v.automatic && keys_match(v, knobs, values); };
    if (automatic && (automatic_ == 0 || std::any_of(variants_.begin(), variants_.end(), has_same_keys))) ++automatic_;
    // A kernel whose values keep changing gets variants that assume only their size.
    if (automatic_ > most_exact)
      for (std::size_t i = 0; i < knobs.size(); ++i)
        if (knobs[i].kind == knob_kind::value && seen_[i].is_exact()) seen_[i] = known_bits::range_of(seen_[i].bits);

    variant next{automatic ? seen_ : assumptions(knobs.size()), automatic};
    for (std::size_t i = 0; i < knobs.size(); ++i)
      if (automatic ? is_key(knobs[i]) : knobs[i].marked) next.assumes[i] = known_bits::exactly(values[i]);
    return variants_.emplace_back(std::move(next)).assumes;
  }

  static bool keys_match(const variant& v, const std::vector<knob>& knobs, const std::vector<std::uint64_t>& values) {
    for (std::size_t i = 0; i < knobs.size(); ++i)
      if (is_key(knobs[i]) && !v.assumes[i].holds(values[i])) return false;
    return true;
  }

  /// Earlier variants assume more, so the first that holds is the best.
  const variant* find(const std::vector<knob>& knobs, const std::vector<std::uint64_t>& values, bool automatic) const {
    for (const variant& one : variants_)
      if (one.automatic == automatic && one.assumes.size() == knobs.size() && all_hold(one.assumes, values))
        return &one;
    return nullptr;
  }

  std::vector<variant> variants_;
  assumptions seen_, general_;
  double work_ = 0;
  unsigned automatic_ = 0;
};

} // namespace ferry::detail
