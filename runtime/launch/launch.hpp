// Where a launch enters: it is a replay, or takes the first of its kernel's forms whose assumptions hold.
#pragma once

#include <ferry/runtime/launch/chain.hpp>
#include <ferry/runtime/protection/chunks.hpp>

namespace ferry::detail {

/// The host needs no form, but one's captures show the same mistakes as on other devices, and what to trace.
inline void launch_on_host(const launch_context& context) {
  const launch_site& site = context.site;
  const form& code = site.kernel.forms.front();
  const resolved_captures& captures = context.values.captures;
  if (resolve_form(context.queue, site, code, false, context.values, context.lock) == form_verdict::refused)
    raise(captures.refusal);
  if (captures.local_bytes > site.device.limits.local_memory)
    site.refuse("bytes of local memory for each group", captures.local_bytes, site.device.limits.local_memory);

  std::optional<json> details;
  if (context.queue.device.trace) details = context.describe(code, place(site.device, captures));
  context.queue.times.begin();
  context.queue.commands->run({.request = &site.request}, context.location());
  if (details) context.queue.times.end(context.location(), "launch", std::move(*details));
}

/// The first launch of a small standard call leaves it to the host, unless that would take memory from a device.
[[gnu::noinline]] inline void refuse_if_at_home(open_call& call, const resolved_captures& captures) {
  call.may_stay = false;
  bool is_at_home = true;
  captures.for_each_area(
      [&](const area& one) { is_at_home &= !(one.written ? has_copies(one.bytes) : is_away(one.bytes)); });
  call.has_stayed = is_at_home;
  if (is_at_home) raise("the call stays on the host");
}

/// Runs the form if its assumptions hold. Otherwise says why not; nothing, if its groups are too large.
[[gnu::always_inline]] inline std::optional<form_verdict> try_form(const launch_context& context,
                                                                   loaded_form& candidate) {
  const form& code = candidate.code;
  const bool may_remember =
      context.kernel.history.has_room() && !context.is_remembered && !context.trial && !context.queue.device.trace;
  // Only a build shows how large a group may be.
  for (unsigned plans = 0; code.group_size <= candidate.group_limit; ++plans) {
    const form_verdict verdict =
        resolve_form(context.queue, context.site, code, may_remember, context.values, context.lock);
    if (this_call && this_call->may_stay) refuse_if_at_home(*this_call, context.values.captures);
    if (verdict != form_verdict::holds || launch_chain(context, candidate, plans).run()) return verdict;
  }
  return {};
}

[[noreturn, gnu::cold]] inline void refuse_unproven(const launch_context& context) {
  if (!context.values.captures.refusal.empty()) raise(context.values.captures.refusal);
  raise({"the kernel at ", context.location(),
         " may write over one of its captured pointers through another capture, or use one beyond the memory that "
         "holds it; capture that memory once, and whole"});
}

[[noreturn, gnu::cold]] inline void refuse_device(const launch_site& site) {
  const char* missing = nullptr;
  for (const form& code : site.kernel.forms)
    if (!missing) missing = missing_feature(site.device, code);
  // The general form takes all else.
  assert(missing);
  site.device.fail(
      {"the kernel at ", site.kernel.location, " uses ", missing, ", or choose another device with FERRY_DEVICE"});
}

[[gnu::noinline]] inline void launch_on_device(const launch_context& context) {
  // Managed memory has other addresses on the device.
  const bool must_translate = managed() && context.site.device.host_memory != host_access::direct;
  bool needs_checked_form = false;
  for (loaded_form& candidate : context.kernel.forms) {
    if (must_translate && candidate.code.trusts_addresses) continue;
    if (needs_checked_form && !candidate.code.checked) continue;
    if (!suits(context.site, candidate.code, context.kernels.variants)) continue;
    const std::optional<form_verdict> verdict = try_form(context, candidate);
    if (verdict == form_verdict::holds) return;
    if (verdict == form_verdict::refused) raise(context.values.captures.refusal);
    needs_checked_form |= verdict == form_verdict::unproven;
  }
  if (needs_checked_form) refuse_unproven(context);
  refuse_device(context.site);
}

[[gnu::always_inline]] inline void check_request(const launch_site& site) {
  const launch_request& request = site.request;
  if (request.kind == launch_kind::items && product(request.group) == 0)
    raise({"the kernel at ", site.kernel.location, " has groups of no items"});
  if (site.kernel.needs_one_group && request.size != triple{1, 1, 1})
    raise({"all groups of the kernel at ", site.kernel.location,
           " move one captured pointer at once; copy the pointer or the span to a variable of the kernel first"});
}

/// Makes the launch a trial of the kernel's contest, if one can be run. Returns whether it has been.
[[gnu::cold, gnu::noinline]] inline bool launch_as_trial(queue_state& q, device_heap& heap, device_kernels& kernels,
                                                         loaded_kernel& kernel, const launch_request& request,
                                                         device_lock& lock) {
  const double size = real_product(request.size);
  const std::optional<launch_choice> choice = kernel.timing.next_trial(size);
  if (!choice) return false;
  const launch_site site{q.device.info, kernel.description, request, *choice};
  check_request(site);
  trial_launch trial;
  std::optional<std::vector<result_range>> no_results;
  device_kernels::borrowed_values borrowed(kernels);
  launch_on_device({q, heap, kernels, kernel, site, borrowed.values(), lock, no_results, false, &trial});
  switch (trial.result) {
  case trial_launch::outcome::impossible: kernel.timing.withdraw(*choice); return false;
  case trial_launch::outcome::not_built: kernel.timing.postpone(); return false;
  case trial_launch::outcome::ran: kernel.timing.record(*choice, size, std::move(trial.commands));
  }
  return true;
}

/// Returns the memory that the launch has written, if the trace wants its contents.
inline std::optional<std::vector<result_range>> run_launch(queue_state& q, device_heap& heap, device_kernels& kernels,
                                                           const launch_request& request, bool is_urgent,
                                                           device_lock& lock) {
  loaded_kernel& kernel = kernels.table.of(q.device, *request.image);
  // A trial goes through another stream, where a GPU may hold it up until a long kernel has ended.
  if (!is_urgent && kernel.timing.is_due() && launch_as_trial(q, heap, kernels, kernel, request, lock)) return {};
  const launch_site site{q.device.info, kernel.description, request, kernel.timing.choice_for(request.size),
                         kernel.count_launch()};
  past_launch* past = nullptr;
  // A replay would read host memory that a copy may be filling.
  if (!q.device.info.is_host && q.device.incoming.empty()) {
    const std::shared_ptr<strand>& owner = own_strand(q);
    past = kernel.history.find(*owner, site);
    if (past && replay({q, owner, "captures"}, *past, kernel.description.location)) return {};
  }

  count_one(totals.launches_planned);
  if (managed()) managed()->check_settings();
  std::optional<std::vector<result_range>> results;
  device_kernels::borrowed_values borrowed(kernels);
  const launch_context context{q, heap, kernels, kernel, site, borrowed.values(), lock, results, past != nullptr};
  check_request(site);
  if (q.device.info.is_host)
    launch_on_host(context);
  else
    launch_on_device(context);
  return results;
}

} // namespace ferry::detail
