// Takes one form of a kernel from its resolved captures to its completion:
//
//   captures -> geometry -> placement -> arguments -> variant -> commands -> completion
//
// Each value is a function of those before it, in a file of its own. Nothing is enqueued before the program is built.
// The steps that each launch takes are always inlined, since calls between them would add a fifth to its planning.
#pragma once

#include <ferry/runtime/launch/ahead.hpp>
#include <ferry/runtime/launch/description.hpp>
#include <ferry/runtime/launch/exchange.hpp>
#include <ferry/runtime/launch/kernel_heap.hpp>
#include <ferry/runtime/support/catching.hpp>

namespace ferry::detail {

/// What a launch works with.
struct launch_context {
  queue_state& queue;
  device_heap& heap;
  device_kernels& kernels;
  loaded_kernel& kernel;
  const launch_site site;
  launch_values& values;
  device_lock& lock;
  std::optional<std::vector<result_range>>& results; ///< Filled only if the trace wants their contents.
  bool is_remembered = false;                        ///< A past launch fits it, but its managed memory has moved since.
  trial_launch* trial = nullptr;                     ///< Such a launch runs only if it needs no build.

  const std::string& location() const { return site.kernel.location; }
  /// For the trace. Standard calls on several lines may share a kernel.
  const std::string& label() const { return this_call && !this_call->label.empty() ? this_call->label : location(); }

  [[gnu::cold]] json describe(const form& code, const placement& places) const {
    this_step.location = &label();
    if (queue.device.trace->has_contents && this_step.depth == 0) results = results_of(code, values.captures);
    return describe_launch(site, code, values.captures, places);
  }
};

class launch_chain : immovable {
public:
  /// `earlier_plans` counts those of the same launch for this form.
  [[gnu::always_inline]] launch_chain(const launch_context& context, loaded_form& chosen, unsigned earlier_plans)
      : context_(context), site_(context.site), queue_(context.queue), values_(context.values), form_(chosen),
        code_(chosen.code), earlier_plans_(earlier_plans),
        grid_(choose_geometry(site_, code_, group_limit(), chosen.pace.safe_groups(site_, code_, values_.captures))),
        visit_(managed() ? managed()->visit(queue_, context.heap, &code_, values_.captures) : nullptr),
        places_(place(site_.device, values_.captures)) {
    const signature& layout = form_.layout;
    if (!places_.regions.empty() || layout.has_scratch || layout.has_heap || layout.has_table || layout.spilled != 0)
      exchange_.emplace(queue_, context.heap, places_);
  }

  /// Returns false, with nothing done, if the launch must be planned again. It must whenever the lock has been let go:
  /// other threads may have changed the values that the plan has read, or freed memory that it reaches.
  [[gnu::always_inline]] bool run() {
    prepare_services();
    const assumptions& assumes = choose_arguments_and_variant();
    if (context_.trial && !is_ready_for_trial(assumes)) return true;
    const program_list::entry* program = form_.programs.find(assumes, grid_.wide_axis, fixed_group());
    if (!program) {
      build(assumes);
      return false;
    }
    if (product(grid_.shape) > program->built->max_group_size) {
      if (program->choices.assumes.empty() || site_.device.traits.understates_group_limit)
        form_.group_limit = program->built->max_group_size;
      else
        form_.variants.give_up();
      return false;
    }
    std::optional<atomic_writers::entry> as_writer;
    if (code_.has_atomics && site_.device.host_memory == host_access::copy && (exchange_ || visit_)) {
      if (context_.kernels.writers.await_others(values_.captures, context_.lock)) return false;
      as_writer.emplace(context_.kernels.writers, values_.captures);
    }
    values_.arguments.call.code = program->built.get();
    if (wanted_variant_)
      build_in_background(queue_.device, site_.kernel, form_, *wanted_variant_, site_.choice == launch_choice{});

    wait_on_error guard(queue_);
    const work launch = begin_work(queue_, "captures");
    send_inputs(launch);
    std::optional<std::string> failure;
    with_data_at_stake(places_.writes_host(), [&] {
      enqueue(launch, program->choices.assumes);
      failure = complete(launch);
    });
    guard.dismiss();
    if (failure) raise(*failure);
    return true;
  }

private:
  std::size_t group_limit() const { return std::min(form_.group_limit, site_.device.limits.max_group_size); }

  [[gnu::always_inline]] void prepare_services() {
    const signature& layout = form_.layout;
    services_.form_id = form_.id;
    values_.arguments.call.reachable.clear();
    if (layout.uses_local_memory)
      services_.local_bytes = local_argument_size(site_, code_, values_.captures.local_bytes);
    if (layout.may_fail)
      services_.failure = flat_start_of(site_.device, failure_record_of(queue_, *own_strand(queue_)));
    if (layout.may_print) services_.output = queue_.output.argument();
    if (layout.has_scratch) {
      const triple largest_piece = piece_cursor(grid_.groups, grid_.shape).box(grid_.most_groups);
      services_.scratch = reserve(scratch_, code_.scratch_bytes * product(largest_piece));
    }
    if (layout.has_heap) prepare_heap();
    if (layout.has_table) {
      table_ = make_address_table(site_, values_.captures, map());
      services_.table = table_->runs.empty() ? reserve(table_memory_, table_->words.size() * sizeof(std::uint64_t))
                                             : form_.table.reserve(queue_, context_.heap, *table_);
      services_.slots = &table_->slots;
      values_.arguments.call.reachable = std::move(table_->shared);
    } else if (site_.kernel.is_cuda) {
      for (const area& one : values_.captures.reached)
        if (one.buffer) values_.arguments.call.reachable.push_back(one.buffer->memory->argument.shared);
    }
    if (layout.spilled != 0) services_.spill = reserve(spill_memory_, layout.spilled * sizeof(std::uint64_t));
  }

  [[gnu::cold, gnu::noinline]] void prepare_heap() {
    kernel_heap_ = std::make_unique<kernel_heap>(site_.device, grid_, *exchange_);
    if (code_.may_keep_blocks && managed() && managed()->has_whole_heap()) kernel_heap_->make_lasting();
    services_.heap = kernel_heap_->argument();
    services_.of_heap = kernel_heap_->values();
  }
  bool has_lasting_heap() const { return kernel_heap_ && kernel_heap_->is_lasting(); }

  memory_map map() const { return {places_, exchange_ ? exchange_->homes() : nullptr}; }

  memory_argument reserve(allocation*& block, std::size_t size) {
    block = &exchange_->reserve(size);
    return block->memory->argument;
  }

  void choose_arguments(pointer_style style) {
    make_arguments({site_, code_, form_.layout, values_.captures, map(), services_, style}, values_.arguments);
  }

  /// The result is valid while the lock is held.
  [[gnu::always_inline]] const assumptions& choose_arguments_and_variant() {
    static const assumptions* const nothing = new assumptions;
    const variant_mode mode = context_.kernels.variants;
    const double work = work_of(site_, code_, grid_);
    is_large_ = mode != variant_mode::off && variant_policy::is_large(work, mode);
    const bool could_have_variant =
        mode != variant_mode::off && (form_.layout.has_marks || form_.variants.has_variants());
    values_.knobs.clear();
    if ((is_large_ || could_have_variant) && !site_.choice.skips_variant) {
      choose_arguments(style_for_variant(site_, code_, work));
      read_knobs({site_, code_, form_.layout, grid_, values_.arguments}, values_.knobs);
      const assumptions& assumes = choose_variant(work, mode);
      assert(all_hold(assumes, values_.knobs));
      // Another thread may change a marked value during each build. A group that is too large takes two plans as well.
      constexpr unsigned most_plans_that_build = 3;
      if (!assumes.empty() && (earlier_plans_ < most_plans_that_build || is_built(assumes))) return assumes;
    }
    // The general build takes any arguments.
    choose_arguments(pointer_style::flat);
    return *nothing;
  }

  /// An automatic variant is built in the background, and launches do without it meanwhile.
  const assumptions& choose_variant(double work, variant_mode mode) {
    if (earlier_plans_ == 0) form_.variants.count(work, mode);
    const assumptions& best = form_.variants.choose(code_.knobs, values_.knobs, work, mode);
    if (mode != variant_mode::automatic || !can_build_in_background(site_.device)) return best;
    if (!best.empty() && form_.variants.is_hot(mode)) {
      if (is_built(best)) return best;
      wanted_variant_ = {best, grid_.wide_axis, fixed_group()};
    }
    return can_use_inherited() ? *form_.inherited : form_.variants.choose_by_marks(code_.knobs, values_.knobs);
  }

  /// The last run's variant is in the cache, so a launch that must wait for some build may as well wait for that one.
  bool can_use_inherited() {
    if (!is_large_ || form_.variants.has_given_up()) return false;
    if (!form_.inherited) form_.inherited = queue_.device.driver->inherit(code_);
    return !form_.inherited->empty() && all_hold(*form_.inherited, values_.knobs) &&
           (is_built(*form_.inherited) || !is_built({}));
  }

  /// If not, it says why, and sees to the build.
  [[gnu::cold]] bool is_ready_for_trial(const assumptions& assumes) {
    if (exchange_ || !grid_.is_one_piece || !is_large_) return false;
    const bool needs_variant = !site_.choice.skips_variant;
    const bool is_cold = needs_variant && !form_.variants.is_hot(context_.kernels.variants);
    if (needs_variant && !is_cold && !wanted_variant_ && assumes.empty()) return false;
    const build_choices wanted = wanted_variant_.value_or(build_choices{assumes, grid_.wide_axis, fixed_group()});
    const program_list::entry* known = form_.programs.find(wanted.assumes, wanted.wide_axis, wanted.fixed_group);
    if (known && !is_cold) return product(grid_.shape) <= known->built->max_group_size;
    if (!is_cold) build_in_background(queue_.device, site_.kernel, form_, wanted, false);
    context_.trial->result = trial_launch::outcome::not_built;
    return false;
  }

  [[gnu::noinline]] void enter_contest(const assumptions& assumes) const {
    const bool has_its_variant = !assumes.empty() && !wanted_variant_ && !form_.layout.has_marks &&
                                 context_.kernels.variants == variant_mode::automatic &&
                                 form_.variants.is_hot(variant_mode::automatic);
    // Transfers would outweigh any gain, and a trace times the queue's own stream.
    const bool can_be_timed = !exchange_ && grid_.is_one_piece && !queue_.device.trace;
    const bool is_small = size_of_work(code_, grid_) < variant_policy::least_work;
    if (!has_its_variant || !can_be_timed || is_small || !can_build_in_background(site_.device)) return;
    if (const std::vector<launch_choice> others = challengers_for(site_, code_); !others.empty())
      context_.kernel.timing.begin(real_product(site_.request.size), others);
  }

  bool is_built(const assumptions& assumes) const {
    return form_.programs.find(assumes, grid_.wide_axis, fixed_group()) != nullptr;
  }

  triple fixed_group() const {
    const bool must_fix = site_.device.traits.understates_group_limit && product(grid_.shape) > gpu_group_size;
    return must_fix ? grid_.shape : triple{};
  }

  [[gnu::cold]] void build(const assumptions& assumes) {
    form_.programs.build(queue_.device, site_.kernel, code_, {assumes, grid_.wide_axis, fixed_group()}, context_.lock);
  }

  [[gnu::always_inline]] void send_inputs(const work& launch) {
    if (context_.kernels.warnings.are_on) context_.kernels.warnings.count(site_, code_, values_.captures, places_);
    values_.captures.for_each_area([&](const area& one) {
      if (!one.buffer) return;
      // A stored pointer may lead anywhere in it.
      use(launch, one.buffer->users, values_.captures.follows_pointers ? one.buffer->addresses : one.bytes,
          one.written);
    });
    if (!exchange_) return;
    exchange_->send(launch);
    if (scratch_) use(launch, scratch_->users, scratch_->addresses, true);
    if (kernel_heap_) kernel_heap_->clear(launch);
    if (table_memory_)
      exchange_->send(launch, *table_memory_, std::move(table_->words));
    else if (table_)
      form_.table.send(launch, *exchange_, *table_);
    if (spill_memory_) exchange_->send(launch, *spill_memory_, values_.arguments.spilled);
  }

  [[gnu::always_inline]] void enqueue(const work& launch, const assumptions& assumes) {
    std::optional<json> details;
    if (queue_.device.trace) {
      details = context_.describe(code_, places_);
      details->add("group", describe_triple(grid_.shape));
      details->add("variant", !assumes.empty());
    }
    if (visit_) visit_->begin(launch, context_.label());
    if (this_call) this_call->has_effects |= has_effects();
    expect_reports(launch, form_.layout);
    queue_.times.begin();
    if (context_.trial)
      enqueue_trial();
    else if (grid_.is_one_piece)
      enqueue_box({}, grid_.groups);
    else
      enqueue_pieces();
    if (details) queue_.times.end(context_.label(), "launch", std::move(*details));
    if (visit_) visit_->end();
    if (is_large_ && context_.kernel.timing.would_begin(real_product(site_.request.size))) enter_contest(assumes);
    if (awaits_variant())
      context_.kernel.history.forgive_misses();
    else if (can_be_replayed())
      remember(launch, assumes);
  }

  [[gnu::cold]] void enqueue_trial() {
    set_piece(site_.request, form_.layout, grid_, {}, grid_.groups, values_.arguments.call);
    context_.trial->commands = context_.kernels.trials.run(queue_, values_.arguments.call, context_.location());
    context_.trial->result = trial_launch::outcome::ran;
  }

  [[gnu::always_inline]] void enqueue_box(const triple& origin, const triple& groups) {
    set_piece(site_.request, form_.layout, grid_, origin, groups, values_.arguments.call);
    enqueue_piece(queue_, values_.arguments.call, context_.location());
  }

  [[gnu::cold]] void enqueue_pieces() {
    using clock = std::chrono::steady_clock;
    const std::size_t least_groups = std::min(grid_.most_groups, site_.device.limits.compute_units);
    std::size_t budget = grid_.first_groups;
    for (piece_cursor cursor(grid_.groups, grid_.shape); !cursor.done();) {
      const triple box = cursor.box(budget);
      const clock::time_point start = clock::now();
      enqueue_box(cursor.origin, box);
      cursor.advance(box);
      if (grid_.slice.count() == 0 || cursor.done()) continue;
      queue_.commands->finish();
      constexpr double most_growth = 8;
      const double growth = std::min(std::chrono::duration<double>(grid_.slice) / (clock::now() - start), most_growth);
      const auto wanted = static_cast<std::size_t>(static_cast<double>(product(box)) * growth);
      budget = std::clamp(wanted, least_groups, grid_.most_groups);
      form_.pace.note(site_, code_, values_.captures, budget);
    }
  }

  /// Whether the program could tell that the kernel has run.
  bool has_effects() const {
    bool can_tell = form_.layout.may_print;
    values_.captures.for_each_area(
        [&](const area& one) { can_tell |= one.written && (!one.buffer || one.buffer->is_buffer); });
    return can_tell;
  }

  /// Each large launch brings a variant nearer, until the kernel is hot. The variant must then be built.
  bool awaits_variant() const {
    return wanted_variant_ || (is_large_ && !form_.variants.is_hot(context_.kernels.variants));
  }

  bool can_be_replayed() const {
    // A replay takes any numbers, which may make a loop longer than a slice.
    if (grid_.slice.count() != 0 && has_own_loops(code_)) return false;
    return values_.seen.are_complete() && grid_.is_one_piece && !exchange_ && !must_wait();
  }

  [[gnu::cold, gnu::noinline]] void remember(const work& launch, const assumptions& assumes) const {
    past_launch past{.strand_id = launch.owner->id,
                     .request = site_.request,
                     .choice = site_.choice,
                     .seen = values_.seen,
                     .code = &code_,
                     .group_limit = group_limit(),
                     .shape = grid_.shape,
                     .bracket = bracket_of(site_, code_, grid_),
                     .layout = &form_.layout,
                     .call = values_.arguments.call,
                     .has_effects = has_effects()};
    if (visit_) past.managed = visit_->remember();
    if (visit_ && !past.managed) return;
    note_inputs(site_.request, code_, values_.captures, past);
    note_conditions(code_, values_.captures, values_.knobs, assumes, past);
    context_.kernel.history.add(std::move(past));
  }

  /// Pages that are protected show a launch's results to the host as soon as it looks, but not a failure or output.
  bool must_wait() const {
    if (places_.must_wait || has_lasting_heap()) return true;
    const bool may_report = form_.layout.may_fail || form_.layout.may_print;
    if (this_call && may_report) return true;
    return visit_ && visit_->uses_mirrors() && (visit_->has_results() || may_report);
  }

  /// Returns the message of a failure, if it waits and there is one.
  [[gnu::always_inline]] std::optional<std::string> complete(const work& launch) {
    if (!must_wait()) {
      if (exchange_) exchange_->leave_to_queue();
      return {};
    }
    if (exchange_) exchange_->start_receiving(launch);
    if (has_lasting_heap()) kernel_heap_->start_receiving(launch);
    std::optional<std::string> failure = wait_for_own_work(queue_, context_.lock);
    if (exchange_) exchange_->finish_receiving(code_.write_unit);
    if (visit_) visit_->finish_receiving(code_.write_unit);
    if (has_lasting_heap()) take_over_blocks();
    return failure;
  }

  [[gnu::noinline]] void take_over_blocks() {
    const interval block = kernel_heap_->finish_receiving(queue_, context_.heap, context_.location());
    if (visit_ && !block.empty()) visit_->link_to(block);
  }

  const launch_context& context_;
  const launch_site& site_;
  queue_state& queue_;
  launch_values& values_;
  loaded_form& form_;
  const form& code_;
  const unsigned earlier_plans_;

  const geometry grid_;
  const std::unique_ptr<managed_visit> visit_; ///< Null unless some of the memory can be protected.
  const placement places_;
  std::optional<host_exchange> exchange_;    ///< Empty if all the memory is in buffers and mirrors.
  std::unique_ptr<kernel_heap> kernel_heap_; ///< Null unless the kernel allocates.
  launch_services services_;
  std::optional<address_table> table_;
  allocation *scratch_ = nullptr, *table_memory_ = nullptr, *spill_memory_ = nullptr;
  std::optional<build_choices> wanted_variant_; ///< It is not built yet.
  bool is_large_ = false;                       ///< See `variant_policy::is_large`.
};

} // namespace ferry::detail
