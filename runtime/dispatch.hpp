// One launch: sets its arguments and enqueues its pieces.
#pragma once

#include <ferry/runtime/launch_plan.hpp>
#include <ferry/runtime/launch_trace.hpp>

namespace ferry::detail {

class dispatch : public launch_plan {
public:
  using launch_plan::launch_plan;

  void run(const void* closure, std::unique_lock<std::mutex>& lock);

  std::optional<std::vector<result_range>> results; ///< Only if the trace wants their contents.

private:
  void warn_of_copies(const residency& memory) const;
  void set_arguments(residency& memory);
  [[gnu::always_inline]] memory_argument pointer(const parameter& p, residency& memory);
  device_address place_of(std::size_t index, const residency& memory) const;
  [[gnu::always_inline]] std::uint64_t scalar(const parameter& p, const residency& memory) const;
  memory_argument failure_memory();
  memory_argument output_memory();
  void enqueue_pieces();
  void enqueue(const triple& origin, const triple& groups);
  void run_on_host(const void* closure);
  json describe(const residency& memory);
  void remember(const void* closure);

  kernel_call& call_ = device_.resources->call;
  std::span<const parameter> launch_values_; ///< They change from piece to piece,
  std::uint64_t* launch_words_ = nullptr;    ///< and go here.
  std::size_t pieces_ = 0;
};

inline device_address dispatch::place_of(std::size_t index, const residency& memory) const {
  const capture_set::entry& entry = captures_.entries[index];
  const device_address place = memory.locate(entry.memory, entry.address);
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

inline memory_argument dispatch::pointer(const parameter& p, residency& memory) {
  switch (p.kind) {
  case parameter_kind::local_memory: return {.local_bytes = local_bytes_};
  case parameter_kind::scratch:
    return memory.reserve(form_->scratch_bytes * product(piece_cursor(groups_, shape_).box(budget_)));
  case parameter_kind::failure: return failure_memory();
  case parameter_kind::output: return output_memory();
  case parameter_kind::address_table: return memory.address_table(program_->kernel(), location());
  case parameter_kind::address_slot:
    return std::size_t(p.index) < memory.slots.size() ? memory.slots[p.index] : memory_argument{};
  default: return place_of(p.index, memory).memory;
  }
}

inline void dispatch::set_arguments(residency& memory) {
  call_.code = program_;
  call_.words.resize(program_->words());
  call_.pointers.resize(program_->pointers());
  std::uint64_t* word = call_.words.data();
  memory_argument* next = call_.pointers.data();
  std::vector<std::uint64_t> spill;
  for (const parameter& p : form_->parameters)
    if (p.kind == parameter_kind::launch_value) {
      // Parameters are in the order of their kinds.
      launch_values_ = {&p - launch_values_.size(), &p + 1};
      launch_words_ = ++word - launch_values_.size();
    } else if (is_scalar(p.kind)) {
      (p.spilled ? spill.emplace_back() : *word++) = scalar(p, memory);
    } else if (p.kind == parameter_kind::spill) {
      const auto bytes = std::as_bytes(std::span(spill));
      *next++ = memory.upload({bytes.begin(), bytes.end()});
    } else {
      *next++ = pointer(p, memory);
    }
  std::fill(word, call_.words.data() + call_.words.size(), 0);
  program_->pass(call_.pointers);
}

inline void dispatch::enqueue(const triple& origin, const triple& groups) {
  for (std::uint64_t* word = launch_words_; const parameter& p : launch_values_)
    if (p.index == launch_untested) {
      *word++ = untested();
    } else if (p.index < launch_total) {
      const std::size_t axis = p.index - launch_origin;
      *word++ = origin[axis] * (kind_ == launch_kind::flat ? span_[axis] : 1);
    } else {
      *word++ = request_.size[p.index - launch_total];
    }
  call_.items = {groups[0] * shape_[0], groups[1] * shape_[1], groups[2] * shape_[2]};
  call_.shape = shape_;
  if (wide_axis_ > 0) {
    std::swap(call_.items[0], call_.items[wide_axis_]);
    std::swap(call_.shape[0], call_.shape[wide_axis_]);
  }
  queue_.run(call_, location());
  ++pieces_;
}

inline void dispatch::enqueue_pieces() {
  const bool sliced = slice().count() != 0;
  // A sliced launch starts with enough groups to fill the device, and then follows the measured rate.
  std::size_t budget = sliced ? std::min(budget_, 8 * device_.limits.compute_units) : budget_;
  if (piece_cursor::is_small(groups_, shape_, budget)) return enqueue({}, groups_);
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

inline void dispatch::remember(const void* closure) {
  past_launch past;
  for (std::size_t word = 0; const parameter& p : form_->parameters) {
    if (p.kind == parameter_kind::symbol)
      past.inputs.push_back({reinterpret_cast<std::uintptr_t>(&image_.symbols[p.index]), sizeof(void*), word});
    if (p.kind == parameter_kind::value) {
      if (captures_.entries[p.index].memory.buffer) return;
      if (const std::uintptr_t at = captures_.address_of(p.index, p.offset, p.size))
        past.inputs.push_back({at, p.size, word});
    }
    past.may_fail |= p.kind == parameter_kind::failure;
    past.may_print |= p.kind == parameter_kind::output;
    ++word;
  }
  const assumptions& assumes = program_->choices.assumes;
  const std::vector<std::uint64_t>& values = device_.resources->knob_values;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const knob& k = form_->knobs[i];
    if (k.kind != knob_kind::value) continue;
    if (captures_.entries[k.index].memory.buffer) return;
    const std::uintptr_t at = captures_.address_of(k.index, k.offset, k.size);
    // Another value might deserve a better variant.
    if (at != 0 && (k.marked || is_large_))
      past.conditions.push_back({at, k.size, known_bits::exactly(values[i])});
    else if (at != 0 && !assumes.empty())
      past.conditions.push_back({at, k.size, assumes[i]});
  }
  for (const capture_set::entry& entry : captures_.entries)
    if (const piece& p = entry.memory; !p.bytes.empty()) past.uses.push_back({p.buffer, p.bytes, p.written});
  past.queue_id = queue_.id;
  past.closure = closure;
  past.request = request_;
  past.found = captures_.found;
  past.call = call_;
  kernel_.history.add(std::move(past));
}

inline void dispatch::run(const void* closure, std::unique_lock<std::mutex>& lock) {
  if (kind_ == launch_kind::items && product(asked_) == 0)
    raise("the kernel at " + location() + " has groups of no items");
  queue_.begin_work("captures");
  if (device_.is_host) return run_on_host(closure);
  captures_.found.is_wanted = kernel_.history.has_room() && !device_.trace;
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
  if (captures_.found.is_complete() && pieces_ == 1 && memory.is_only_buffers() && is_lasting_) remember(closure);
  if (!memory.fetch()) return guard.dismiss();
  const std::string failure = queue_.finish(lock);
  memory.write_back();
  guard.dismiss();
  if (!failure.empty()) raise(failure);
}

} // namespace ferry::detail
