// Builds programs before a launch needs them. The device's lock must be held.
#pragma once

#include <ferry/runtime/launch/device_kernels.hpp>
#include <ferry/runtime/queue/background.hpp>
#include <ferry/runtime/support/catching.hpp>

namespace ferry::detail {

/// Such a driver cannot be used by two threads at once.
inline bool can_build_in_background(const device_info& device) { return !device.traits.runs_on_wait; }

/// A launch that needs the same program meanwhile waits for it, or builds it itself if it has not been started.
/// `is_usual` says that a later run's first launches could use it.
[[gnu::cold]] inline void build_in_background(device_core& device, const descriptor& kernel, loaded_form& form,
                                              const build_choices& choices, bool is_usual = true) {
  if (!form.programs.note_request(choices)) return;
  const bool is_variant = !choices.assumes.empty();
  const auto build = [&device, &kernel, &form, choices, is_variant, is_usual] {
    device_lock lock(device.mutex);
    const bool has_failed =
        error_from([&] { form.programs.build(device, kernel, form.code, choices, lock); }).has_value();
    // A launch that needs the general build gets the error from its own attempt.
    if (!is_variant) return;
    if (has_failed) return form.variants.give_up();
    if (!is_usual || !form.variants.is_latest(choices.assumes)) return;
    lock.unlock();
    device.driver->bequeath(form.code, choices.assumes);
  };
  using enum background_builds::urgency;
  background_builds::instance().add(build, is_variant ? last : soon);
}

/// Starts on the form that each kernel of an algorithm is likely to take for so many elements.
[[gnu::cold]] inline void build_likely_forms(device_core& device, device_kernels& kernels,
                                             std::span<const char* const> descriptors, std::size_t elements) {
  // Each goes to the front, so the first must go last.
  for (std::size_t i = descriptors.size(); i-- > 0;) {
    loaded_kernel& kernel = kernels.table.of(device, {descriptors[i], nullptr});
    const launch_request likely{static_cast<launch_kind>(kernel.description.kind), {elements, 1, 1}};
    // Only GPUs work in tiles.
    if (likely.kind == launch_kind::items && !device.info.is_gpu) continue;
    const auto is_likely = [&](const loaded_form& one) {
      return suits({device.info, kernel.description, likely}, one.code, kernels.variants);
    };
    if (const auto form = std::find_if(kernel.forms.begin(), kernel.forms.end(), is_likely); form != kernel.forms.end())
      build_in_background(device, kernel.description, *form, {});
  }
}

/// Builds each form that some launch on the device could take.
[[gnu::cold]] inline void build_all_forms(device_core& device, device_kernels& kernels, const char* descriptor,
                                          device_lock& lock) {
  loaded_kernel& kernel = kernels.table.of(device, {descriptor, nullptr});
  for (loaded_form& form : kernel.forms) {
    const bool is_for_other_devices = device.info.is_gpu ? form.code.group_size == 1 : form.code.indices_per_item > 1;
    if (!is_for_other_devices && can_run(device.info, form.code))
      form.programs.build(device, kernel.description, form.code, {}, lock);
  }
}

} // namespace ferry::detail
