// One launch: picks the form, sets its arguments and enqueues its pieces.
#pragma once

#include <ferry/runtime/geometry.hpp>
#include <ferry/runtime/launch_trace.hpp>

namespace ferry::detail {

inline loaded_kernel& load_kernel(device_resources& resources, const kernel_image& image) {
  descriptor_header header{};
  std::memcpy(&header, image.descriptor, sizeof header);
  if (const auto it = resources.kernels.find(header.hash); it != resources.kernels.end()) return it->second;
  std::optional<descriptor> description = deserialize({image.descriptor, header.size});
  if (!description) raise("a kernel was compiled by another version of Ferry's plugin; compile it again with this one");
  const std::size_t forms = description->forms.size();
  const std::uint32_t first_id = resources.next_kernel_id;
  resources.next_kernel_id += static_cast<std::uint32_t>(forms);
  return resources.kernels[header.hash] = {std::move(*description), std::vector<loaded_form>(forms), first_id};
}

class dispatch {
public:
  dispatch(queue_state& q, const kernel_image& image, const launch_request& request, capture_set& captures)
      : queue_(q), device_(q.device), image_(image), request_(request), captures_(captures),
        kernel_(load_kernel(*q.device.resources, image)), kind_(static_cast<launch_kind>(kernel_.description.kind)),
        asked_{request.settings.group_size.x, request.settings.group_size.y, request.settings.group_size.z} {}

  void run(const void* closure, std::unique_lock<std::mutex>& lock);
  const std::string& location() const { return kernel_.description.location; }

  std::optional<std::vector<result_range>> results; ///< Only if the trace wants their contents.

private:
  void choose_form(const void* closure);
  bool suits(const form& candidate) const;
  int choose_wide_axis() const;
  bool prefers_one_item() const {
    return kind_ == launch_kind::persistent ? !device_.is_gpu : device_.is_cpu && device_.quirk.one_item_groups;
  }
  void measure_local_memory();
  void choose_geometry(std::size_t group_limit);
  void choose_program(loaded_form& state);
  std::uint64_t knob_value(const knob& k) const;
  std::chrono::microseconds slice() const {
    using namespace std::chrono_literals;
    const auto asked = request_.settings.time_slice.value_or(device_.features.watchdog ? 100ms : 0ms);
    return kind_ == launch_kind::persistent ? 0us : std::max(asked, 0us);
  }
  std::uint64_t untested() const {
    if (request_.size[0] % shape_[0] == 0) return ~std::uint64_t{0};
    return device_.quirk.tests_are_slow ? request_.size[0] : 0;
  }
  std::size_t turn_axis() const { return kernel_.description.dimensions > 1; }
  void warn_of_copies(const residency& memory) const;
  void set_arguments(residency& memory);
  bool can_fold_offset(std::size_t index) const {
    const capture_set::entry& entry = captures_.entries[index];
    return device_.quirk.flat_addresses && device_.features.shared_virtual_memory &&
           entry.memory.bytes.holds(entry.address);
  }
  device_address place_of(std::size_t index, const residency& memory) const;
  std::uint64_t scalar(const parameter& p, const residency& memory) const;
  memory_argument failure_memory();
  memory_argument output_memory();
  void enqueue_pieces();
  void enqueue(const triple& origin, const triple& groups);
  void run_on_host(const void* closure);
  json describe(const residency& memory);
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
  std::size_t budget_ = 0, local_bytes_ = 0; ///< Groups in one piece; bytes for `local<T>`.
};

inline bool dispatch::suits(const form& candidate) const {
  if (candidate.irregular_barriers && device_.quirk.regular_barriers_only) return false;
  const variant_mode mode = device_.resources->variants;
  if (mode == variant_mode::off && candidate.distinct) return false;
  if (candidate.turns > 1)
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

inline int dispatch::choose_wide_axis() const {
  // A flat kernel has no barriers and is all under a condition on the item, as is a form for one item.
  if (!device_.quirk.narrow_groups_repeat || kind_ == launch_kind::flat || form_->group_size != 0) return none;
  if (product(asked_) == 0 ? prefers_one_item() : product(asked_) == 1) return 0;
  if (kind_ != launch_kind::items || asked_[0] != 1) return none;
  return asked_[1] != 1 ? 1 : 2;
}

inline void dispatch::measure_local_memory() {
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

inline void dispatch::choose_form(const void* closure) {
  const auto& forms = kernel_.description.forms;
  // The last form assumes nothing, so the loop ends with it at the latest.
  for (std::size_t i = 0; i < forms.size(); ++i) {
    form_ = &forms[i];
    if (!suits(*form_)) continue;
    captures_.resolve(queue_, kernel_.description, *form_, image_, closure);
    if (form_->distinct && captures_.aliased()) continue;
    measure_local_memory();
    // Only a build shows how large a group may be.
    for (loaded_form& state = kernel_.forms[i]; form_->group_size <= state.group_limit;) {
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

inline std::uint64_t dispatch::knob_value(const knob& k) const {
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

inline void dispatch::choose_program(loaded_form& state) {
  device_resources& resources = *device_.resources;
  static const assumptions nothing;
  const assumptions* assumes = &nothing;
  if (resources.variants != variant_mode::off) {
    resources.knob_values.clear();
    for (const knob& k : form_->knobs) resources.knob_values.push_back(knob_value(k));
    constexpr double turns_of_a_loop = 16;
    const double work = real_product(groups_) * real_product(span_) * (form_->has_loops ? turns_of_a_loop : 1);
    assumes = &state.variants.choose(form_->knobs, resources.knob_values, work, resources.variants);
  }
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

inline void dispatch::choose_geometry(std::size_t group_limit) {
  const std::size_t widest = widest_group(device_, *form_, group_limit);
  triple items = request_.size;
  items[turn_axis()] = divide_up(items[turn_axis()], form_->turns);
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
  span_[turn_axis()] *= form_->turns;

  // Drivers count a launch's groups in 32 bits.
  constexpr std::size_t most_groups = std::size_t{1} << 30, most_scratch = std::size_t{64} << 20;
  budget_ = form_->scratch_bytes == 0 ? most_groups : std::max<std::size_t>(most_scratch / form_->scratch_bytes, 1);
}

inline device_address dispatch::place_of(std::size_t index, const residency& memory) const {
  const device_address place = memory.locate(captures_.entries[index].memory, captures_.entries[index].address);
  if (!device_.quirk.flat_addresses || !place.memory.shared) return place;
  // A small launch saves the cost of a pointer, and a variant the additions of an offset.
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(place.memory.shared) + place.offset;
  if (program_->choices.assumes.empty() || !can_fold_offset(index)) return {{}, address};
  return {{nullptr, as_pointer(address), place.memory.id}, 0};
}

inline std::uint64_t dispatch::scalar(const parameter& p, const residency& memory) const {
  switch (p.kind) {
  case parameter_kind::value: return captures_.value(p.index, p.offset, p.size);
  case parameter_kind::zero: return 0;
  case parameter_kind::address: return captures_.entries[p.index].address;
  case parameter_kind::symbol: return reinterpret_cast<std::uintptr_t>(image_.symbols[p.index]);
  case parameter_kind::kernel_id: return kernel_.first_id + (form_ - kernel_.description.forms.data());
  default:
    return form_->captures[p.index].kind == capture_kind::local ? captures_.entries[p.index].local_offset
                                                                : place_of(p.index, memory).offset;
  }
}

inline memory_argument dispatch::failure_memory() {
  if (!queue_.failure) {
    auto record = allocate(queue_, sizeof(failure_record));
    queue_.zero(*record, record->addresses);
    queue_.failure = std::move(record);
  }
  queue_.may_have_failed = true;
  return memory_argument::of(*queue_.failure);
}

inline memory_argument dispatch::output_memory() {
  if (!queue_.output) {
    constexpr std::size_t most = 1024;
    const std::size_t size = std::min(number_setting("FERRY_PRINTF_SIZE", 4, "a number of MiB"), most) << 20;
    auto output = allocate(queue_, sizeof(print_header) + size);
    queue_.empty_output.capacity = static_cast<std::uint32_t>(size / sizeof(std::uint64_t));
    queue_.write(*output, output->addresses.begin, &queue_.empty_output, sizeof(print_header));
    queue_.output = std::move(output);
  }
  queue_.may_have_printed = true;
  return memory_argument::of(*queue_.output);
}

inline void dispatch::warn_of_copies(const residency& memory) const {
  constexpr std::size_t least_bytes = 4096, most_remembered = 4096, often = 8;
  auto& copies = device_.resources->copies;
  if (copies.size() > most_remembered) std::erase_if(copies, [](const auto& entry) { return entry.second < often; });
  for (std::size_t i = 0; i < captures_.entries.size(); ++i)
    if (const piece& p = captures_.entries[i].memory;
        memory.copies(p) && p.bytes.size() >= least_bytes && ++copies[{p.bytes.begin, p.bytes.size()}] == often)
      report("the kernel at " + location() + " captures '" + form_->captures[i].name + "', whose " +
             std::to_string(p.bytes.size()) + " bytes have now been copied to the device " + std::to_string(often) +
             " times; make it a ferry::buffer");
}

inline void dispatch::set_arguments(residency& memory) {
  std::vector<std::byte> spill;
  cl_uint index = 0;
  for (const parameter& p : form_->parameters) {
    if (p.spilled) {
      const auto bytes = std::bit_cast<std::array<std::byte, 8>>(scalar(p, memory));
      spill.insert(spill.end(), bytes.begin(), bytes.end());
      continue;
    }
    switch (p.kind) {
    case parameter_kind::launch_value: break; // Set for each piece.
    case parameter_kind::local_memory: program_->set_local(index, local_bytes_); break;
    case parameter_kind::memory: program_->set_memory(index, place_of(p.index, memory).memory); break;
    case parameter_kind::scratch:
      program_->set_memory(index,
                           memory.reserve(form_->scratch_bytes * product(piece_cursor(groups_, shape_).box(budget_))));
      break;
    case parameter_kind::failure: program_->set_memory(index, failure_memory()); break;
    case parameter_kind::output: program_->set_memory(index, output_memory()); break;
    case parameter_kind::address_table:
      program_->set_memory(index, memory.address_table(program_->kernel(), location()));
      break;
    case parameter_kind::address_slot:
      program_->set_memory(index,
                           std::size_t(p.index) < memory.slots.size() ? memory.slots[p.index] : memory_argument{});
      break;
    case parameter_kind::spill: program_->set_memory(index, memory.upload(std::exchange(spill, {}))); break;
    default: program_->set_scalar(index, scalar(p, memory), p.size);
    }
    ++index;
  }
}

inline void dispatch::enqueue(const triple& origin, const triple& groups) {
  cl_uint index = 0;
  for (const parameter& p : form_->parameters) {
    if (p.kind == parameter_kind::launch_value && p.index == launch_untested) {
      program_->set_scalar(index, untested(), p.size);
    } else if (p.kind == parameter_kind::launch_value) {
      const std::size_t axis = p.index % 3, unit = kind_ == launch_kind::flat ? span_[axis] : 1;
      program_->set_scalar(index, p.index < launch_total ? origin[axis] * unit : request_.size[axis], p.size);
    }
    index += !p.spilled;
  }
  triple items{groups[0] * shape_[0], groups[1] * shape_[1], groups[2] * shape_[2]}, shape = shape_;
  if (wide_axis_ > 0) {
    std::swap(items[0], items[wide_axis_]);
    std::swap(shape[0], shape[wide_axis_]);
  }
  const cl_int status = clEnqueueNDRangeKernel(queue_.handle.get(), program_->kernel(), 3, nullptr, items.data(),
                                               shape.data(), 0, nullptr, queue_.times.event());
  if (status != CL_SUCCESS)
    device_.fail("the kernel at " + location() + ": " + describe_status(status, "clEnqueueNDRangeKernel"));
  totals.pieces_enqueued.fetch_add(1, std::memory_order_relaxed);
}

inline void dispatch::enqueue_pieces() {
  const bool sliced = slice().count() != 0;
  // A sliced launch starts with enough groups to fill the device, and then follows the measured rate.
  std::size_t budget = sliced ? std::min(budget_, 8 * device_.limits.compute_units) : budget_;
  for (piece_cursor cursor(groups_, shape_); !cursor.done();) {
    const triple box = cursor.box(budget);
    const auto start = sliced ? std::chrono::steady_clock::now() : std::chrono::steady_clock::time_point{};
    enqueue(cursor.origin, box);
    cursor.advance(box);
    if (!sliced || cursor.done()) continue;
    queue_.wait_locked();
    const double growth =
        std::min(std::chrono::duration<double>(slice()) / (std::chrono::steady_clock::now() - start), 8.0);
    budget = std::clamp<std::size_t>(static_cast<std::size_t>(static_cast<double>(product(box)) * growth),
                                     std::min(budget_, device_.limits.compute_units), budget_);
  }
}

inline json dispatch::describe(const residency& memory) {
  this_step.location = &location();
  if (device_.trace->has_contents && this_step.depth == 0) results = results_of(*form_, captures_);
  const auto list = [](const triple& t) { return json::array({t[0], t[1], t[2]}); };
  json details = json::object({{"source", location()},
                               {"kind", name_of(kind_)},
                               {"size", list(request_.size)},
                               {"values", describe_values(*form_, captures_)},
                               {"captures", describe_captures(*form_, captures_, memory)}});
  if (!program_) return details;
  details.add("group", list(shape_));
  details.add("variant", !program_->choices.assumes.empty());
  return details;
}

/// The host needs no form, but one's captures show the same mistakes as on other devices, and what to trace.
inline void dispatch::run_on_host(const void* closure) {
  form_ = &kernel_.description.forms.front();
  captures_.resolve(queue_, kernel_.description, *form_, image_, closure);
  if (captures_.local_bytes > device_.limits.local_memory)
    refuse("bytes of local memory for each group", captures_.local_bytes, device_.limits.local_memory);
  const json details = device_.trace ? describe(residency(queue_, captures_)) : json(false);
  queue_.times.begin();
  detail::run_on_host(request_, closure, "the kernel launched at " + location());
  if (device_.trace) queue_.times.end(location(), "launch", details);
}

inline void dispatch::run(const void* closure, std::unique_lock<std::mutex>& lock) {
  if (kind_ == launch_kind::items && product(asked_) == 0)
    raise("the kernel at " + location() + " has groups of no items");
  queue_.begin_work("captures");
  if (device_.is_host) return run_on_host(closure);
  choose_form(closure);
  residency memory(queue_, captures_);
  wait_on_error guard(queue_);
  if (device_.resources->warns_of_copies) warn_of_copies(memory);
  set_arguments(memory);
  std::optional<json> details;
  if (device_.trace) details = describe(memory);
  const data_at_stake stake(memory.writes_host());
  queue_.times.begin();
  enqueue_pieces();
  if (details) queue_.times.end(location(), "launch", std::move(*details));
  if (device_.quirk.runs_on_wait) queue_.wait_locked();
  if (!memory.fetch()) return guard.dismiss();
  const std::string failure = queue_.finish(lock);
  memory.write_back();
  guard.dismiss();
  if (!failure.empty()) raise(failure);
}

FERRY_API void enqueue_kernel(queue& q, const kernel_image* image, const void* closure, const launch_request& request) {
  if (std::ranges::find(request.size, 0U) != request.size.end()) return;
  queue_state& state = access::state(q);
  std::unique_lock lock(state.device.mutex);
  // Shared by the device's launches so that it need not allocate. A launch is done with it before it waits.
  if (!state.device.resources->captures) state.device.resources->captures = std::make_shared<capture_set>();
  dispatch one(state, *image, request, *state.device.resources->captures);
  one.run(closure, lock);
  lock.unlock();
  if (one.results) record_results(q, one.location(), "launch at " + one.location(), *one.results);
}

} // namespace ferry::detail
