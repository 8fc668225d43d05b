// What one launch runs: the form of its kernel, the shape of its groups and the variant.
#pragma once

#include <ferry/runtime/captures.hpp>
#include <ferry/runtime/geometry.hpp>

namespace ferry::detail {

class launch_plan {
public:
  launch_plan(queue_state& q, const kernel_image& image, const launch_request& request, loaded_kernel& kernel,
              capture_set& captures)
      : queue_(q), device_(q.device), image_(image), request_(request), captures_(captures), kernel_(kernel),
        kind_(static_cast<launch_kind>(kernel_.description.kind)),
        asked_{request.settings.group_size.x, request.settings.group_size.y, request.settings.group_size.z} {}

  const std::string& location() const { return kernel_.description.location; }

protected:
  /// Also resolves the captures, and builds the program.
  void choose_form(const void* closure);
  std::chrono::microseconds slice() const {
    using namespace std::chrono_literals;
    const auto asked = request_.settings.time_slice.value_or(device_.features.watchdog ? 100ms : 0ms);
    return kind_ == launch_kind::persistent ? 0us : std::max(asked, 0us);
  }
  std::uint64_t untested() const {
    if (request_.size[0] % shape_[0] == 0) return ~std::uint64_t{0};
    return device_.quirk.tests_are_slow ? request_.size[0] : 0;
  }
  bool can_fold_offset(std::size_t index) const {
    const capture_set::entry& entry = captures_.entries[index];
    return device_.quirk.flat_addresses && device_.features.shared_virtual_memory &&
           entry.memory.bytes.holds(entry.address);
  }
  [[noreturn]] void refuse(const char* what, std::size_t wanted, std::size_t limit) const {
    device_.fail("the kernel at " + location() + " asks for " + std::to_string(wanted) + " " + what +
                 ", but the limit is " + std::to_string(limit));
  }

  queue_state& queue_;
  device_state& device_;
  const kernel_image& image_;
  const launch_request& request_;
  capture_set& captures_;
  loaded_kernel& kernel_;
  launch_kind kind_;
  triple asked_; ///< The group's shape; empty if the choice is free.
  const form* form_ = nullptr;
  program* program_ = nullptr;
  triple shape_{}, groups_{};
  triple span_{};                            ///< What one group covers, in items and their turns.
  int wide_axis_ = none;                     ///< See `quirks::narrow_groups_repeat`.
  bool is_large_ = false;                    ///< See `variant_policy::is_large`.
  bool is_lasting_ = true;                   ///< The same launch would get the same program again.
  std::size_t budget_ = 0, local_bytes_ = 0; ///< Groups in one piece; bytes for `local<T>`.

private:
  bool suits(const form& candidate) const;
  int choose_wide_axis() const;
  bool prefers_one_item() const {
    return kind_ == launch_kind::persistent ? !device_.is_gpu : device_.is_cpu && device_.quirk.one_item_groups;
  }
  void measure_local_memory();
  void choose_geometry(std::size_t group_limit);
  void choose_program(loaded_form& state);
  std::uint64_t knob_value(const knob& k) const;
  std::size_t turn_axis() const { return kernel_.description.dimensions > 1; }
};

inline bool launch_plan::suits(const form& candidate) const {
  if (candidate.irregular_barriers && device_.quirk.regular_barriers_only) return false;
  const variant_mode mode = device_.resources->variants;
  if (mode == variant_mode::off && candidate.distinct) return false;
  if (candidate.indices_per_item > 1)
    return mode == variant_mode::eager ||
           (mode != variant_mode::off && product(asked_) == 0 && turns_pay(device_, request_.size, turn_axis()));
  if (candidate.group_size == 0) return true;
  if (candidate.group_size > device_.limits.max_group_size) return false;
  // A group of one keeps the group's variables on a thread's stack.
  constexpr std::size_t largest_stack = std::size_t{256} << 10;
  if (candidate.group_size == 1 && candidate.private_bytes > largest_stack) return false;
  if (product(asked_) != 0) return candidate.group_size == product(asked_);
  return (candidate.group_size == 1) == prefers_one_item();
}

inline int launch_plan::choose_wide_axis() const {
  // A flat kernel has no barriers and is all under a condition on the item, as is a form for one item.
  if (!device_.quirk.narrow_groups_repeat || kind_ == launch_kind::flat || form_->group_size != 0) return none;
  if (product(asked_) == 0 ? prefers_one_item() : product(asked_) == 1) return 0;
  if (kind_ != launch_kind::items || asked_[0] != 1) return none;
  return asked_[1] != 1 ? 1 : 2;
}

inline void launch_plan::measure_local_memory() {
  // The kernel rounds the start of its `local<T>` up to the strictest alignment among them.
  std::size_t padding = 16;
  for (const capture& c : form_->captures)
    if (c.kind == capture_kind::local) padding = std::max<std::size_t>(padding, c.alignment);
  local_bytes_ = round_up(captures_.local_bytes, 4);
  if (form_->local_bytes + local_bytes_ > device_.limits.local_memory)
    refuse("bytes of local memory for each group", form_->local_bytes + local_bytes_, device_.limits.local_memory);
  // Drivers align to 16 bytes or more, so the last bytes of local memory are not needed for that much.
  local_bytes_ = padding > 16 ? local_bytes_ + padding
                              : std::min(local_bytes_ + padding, device_.limits.local_memory - form_->local_bytes);
  if (form_->local_bytes + local_bytes_ > device_.limits.local_memory)
    refuse("bytes of local memory for each group, with padding", form_->local_bytes + local_bytes_,
           device_.limits.local_memory);
}

inline void launch_plan::choose_form(const void* closure) {
  const auto& forms = kernel_.description.forms;
  // The last form assumes nothing, so the loop ends with it at the latest.
  for (std::size_t i = 0; i < forms.size(); ++i) {
    form_ = &forms[i];
    if (!suits(*form_)) continue;
    captures_.resolve(queue_, kernel_.description, *form_, image_, closure);
    if (form_->distinct && captures_.aliased()) continue;
    loaded_form& state = kernel_.forms[i];
    if (state.has_locals || form_->local_bytes != 0) measure_local_memory();
    // Only a build shows how large a group may be.
    while (form_->group_size <= state.group_limit) {
      choose_geometry(std::min(state.group_limit, device_.limits.max_group_size));
      choose_program(state);
      if (product(shape_) <= program_->max_group_size) return;
      if (program_->choices.assumes.empty() || device_.quirk.understates_group_limit)
        state.group_limit = program_->max_group_size;
      else
        state.variants.give_up();
    }
  }
}

inline std::uint64_t launch_plan::knob_value(const knob& k) const {
  constexpr std::uint64_t anything = ~std::uint64_t{0};
  switch (k.kind) {
  case knob_kind::value: return captures_.value(k.index, k.offset, k.size);
  case knob_kind::offset: return can_fold_offset(k.index) ? 0 : anything;
  case knob_kind::total: return request_.size[k.index];
  case knob_kind::untested: return untested();
  case knob_kind::group_size: return shape_[k.index];
  case knob_kind::origin:
    return slice().count() == 0 && piece_cursor(groups_, shape_).box(budget_) == groups_ ? 0 : anything;
  // A mask would hide from a CPU's vectoriser that neighbouring items have neighbouring indices.
  default:
    return device_.is_cpu ? anything : std::max({groups_[0] * span_[0], groups_[1] * span_[1], groups_[2] * span_[2]});
  }
}

inline void launch_plan::choose_program(loaded_form& state) {
  device_resources& resources = *device_.resources;
  static const assumptions nothing;
  const assumptions* assumes = &nothing;
  constexpr double turns_of_a_loop = 16;
  const double work = real_product(groups_) * real_product(span_) * (form_->has_loops ? turns_of_a_loop : 1);
  is_large_ = resources.variants != variant_mode::off && variant_policy::is_large(work, resources.variants);
  resources.knob_values.clear();
  if (is_large_ || (resources.variants != variant_mode::off && (state.has_marks || state.variants.has_variants()))) {
    for (const knob& k : form_->knobs) resources.knob_values.push_back(knob_value(k));
    assumes = &state.variants.choose(form_->knobs, resources.knob_values, work, resources.variants);
  }
  is_lasting_ = !is_large_ || state.variants.is_hot(resources.variants);
  wide_axis_ = choose_wide_axis();
  const triple fixed_group =
      device_.quirk.understates_group_limit && product(shape_) > gpu_group_size ? shape_ : triple{};
  for (const auto& built : state.programs) {
    program_ = built.get();
    const build_choices& has = built->choices;
    if (has.wide_axis == wide_axis_ && has.fixed_group == fixed_group && has.assumes == *assumes) return;
  }
  program_ = state.programs
                 .emplace_back(std::make_unique<program>(device_, queue_.context(), *form_, location(),
                                                         build_choices{*assumes, wide_axis_, fixed_group}))
                 .get();
}

inline void launch_plan::choose_geometry(std::size_t group_limit) {
  const std::size_t widest = widest_group(device_, *form_, group_limit);
  triple items = request_.size;
  items[turn_axis()] = divide_up(items[turn_axis()], form_->indices_per_item);
  if (kind_ == launch_kind::flat && product(asked_) == 0)
    shape_ = flat_group_shape(device_, *form_, items, widest);
  else if (kind_ == launch_kind::flat || kind_ == launch_kind::items)
    shape_ = asked_;
  else if (form_->group_size != 0 || product(asked_) != 0)
    shape_ = {form_->group_size != 0 ? form_->group_size : product(asked_), 1, 1};
  else if (prefers_one_item())
    shape_ = {1, 1, 1};
  else
    shape_ = {std::min(widest, gpu_group_size), 1, 1};

  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (shape_[axis] > device_.max_group_shape[axis])
      refuse("items along one side of a group", shape_[axis], device_.max_group_shape[axis]);
    groups_[axis] = kind_ == launch_kind::flat ? divide_up(items[axis], shape_[axis]) : items[axis];
  }
  if (product(shape_) > group_limit) refuse("items in each group", product(shape_), group_limit);
  span_ = shape_;
  span_[turn_axis()] *= form_->indices_per_item;

  // Drivers count a launch's groups in 32 bits.
  constexpr std::size_t most_groups = std::size_t{1} << 30, most_scratch = std::size_t{64} << 20;
  budget_ = form_->scratch_bytes == 0 ? most_groups : std::max<std::size_t>(most_scratch / form_->scratch_bytes, 1);
}

} // namespace ferry::detail
