// A replay makes a past launch's call again, if all that its plan rested on still holds. Loops launch the same kernel
// over the same few buffers, and planning each such launch anew would add a tenth or more to its cost on a CPU.
#pragma once

#include <ferry/runtime/capture/managed_memory.hpp>
#include <ferry/runtime/capture/observations.hpp>
#include <ferry/runtime/launch/knobs.hpp>
#include <ferry/runtime/queue/failures.hpp>
#include <ferry/runtime/support/open_call.hpp>
#include <ferry/runtime/trace/statistics.hpp>

namespace ferry::detail {

/// All that a launch's size has to say about its form, its variant and the style of its pointers.
struct size_bracket {
  bool coarse_form_pays, is_large;
  pointer_style style;

  friend bool operator==(const size_bracket&, const size_bracket&) = default;
};

inline size_bracket bracket_of(const launch_site& site, const form& code, const geometry& grid) {
  const double work = work_of(site, code, grid);
  return {coarse_form_pays(site), variant_policy::is_large(work, variant_mode::automatic),
          style_for_variant(site, code, work)};
}

/// A launch that was one call to the driver, with all its memory in buffers and mirrors.
struct past_launch {
  /// A captured number that the choice of the program depended on.
  struct condition {
    std::uintptr_t at;
    std::size_t size;
    known_bits known;
  };
  /// A captured number that is an argument.
  struct input {
    std::uintptr_t at;
    std::size_t size, word;
  };

  /// A knob of the geometry, and what the program knows of it.
  struct geometry_condition {
    const knob* about;
    known_bits known;
  };

  /// Whether its plan would serve. Only then are `inputs` and `buffers` safe to follow.
  bool fits(const strand& owner, const launch_site& site) {
    const launch_request& next = site.request;
    const bool is_same_request = request.closure == next.closure && request.group == next.group &&
                                 request.time_slice == next.time_slice && choice == site.choice;
    if (!is_same_request || strand_id != owner.id || !seen.still_hold(next.image->symbols)) return false;
    if (managed && !detail::managed()->still_has(*managed)) return false;
    for (const condition& one : conditions)
      if (!one.known.holds(read_host(one.at, one.size))) return false;
    return request.size == next.size || take_size(site);
  }

  /// Makes the call cover another size, if that needs the same groups and the same program.
  [[gnu::noinline]] bool take_size(const launch_site& site) {
    if (site.kernel.needs_one_group) return false;
    const geometry next = choose_geometry(site, *code, group_limit);
    if (!next.is_one_piece || next.shape != shape || bracket_of(site, *code, next) != bracket) return false;
    for (const geometry_condition& one : geometry_conditions)
      if (!one.known.holds(geometry_knob(site, next, *one.about))) return false;
    set_piece(site.request, *layout, next, {}, next.groups, call);
    request.size = site.request.size;
    return true;
  }

  // The guard. The strand stands for its queue and its failure record.
  std::uint64_t strand_id = 0;
  launch_request request{};
  launch_choice choice{};
  observations seen{};
  std::vector<condition> conditions{};

  // The guard for another size.
  const form* code = nullptr;
  std::size_t group_limit = 0;
  triple shape{};
  size_bracket bracket{};
  std::vector<geometry_condition> geometry_conditions{};

  std::vector<input> inputs{};
  std::vector<area> buffers{};
  std::optional<remembered_uses> managed{};
  const signature* layout = nullptr;
  kernel_call call{};
  bool has_effects = false; ///< See `open_call`.
};

/// Notes where the launch's arguments come from, and what it uses.
inline void note_inputs(const launch_request& request, const form& code, const resolved_captures& captures,
                        past_launch& past) {
  for (std::size_t i = 0; i < code.parameters.size(); ++i) {
    const parameter& p = code.parameters[i];
    const bool is_name_of_local =
        p.kind == parameter_kind::address && code.captures[p.index].kind == capture_kind::local;
    const std::uintptr_t at = p.kind == parameter_kind::symbol  ? address_of(&request.image->symbols[p.index])
                              : p.kind == parameter_kind::value ? captures.place_of(p.index, p.offset, p.size)
                              : is_name_of_local                ? captures.place_of_pointer(code.captures[p.index])
                                                                : 0;
    assert(!p.spilled);
    if (at != 0) past.inputs.push_back({at, p.size, past.layout->places[i]});
  }
  captures.for_each_area([&](const area& one) {
    if (one.buffer) past.buffers.push_back(one);
  });
}

/// `values` are those of the knobs, and empty if no variant was looked for.
inline void note_conditions(const form& code, const resolved_captures& captures,
                            const std::vector<std::uint64_t>& values, const assumptions& assumes, past_launch& past) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const knob& k = code.knobs[i];
    if (!is_about_arguments(k) && !assumes.empty()) past.geometry_conditions.push_back({&k, assumes[i]});
    const std::uintptr_t at = k.kind == knob_kind::value ? captures.place_of(k.index, k.offset, k.size) : 0;
    if (at == 0) continue;
    if (k.marked)
      past.conditions.push_back({at, k.size, known_bits::exactly(values[i])});
    else if (!assumes.empty())
      past.conditions.push_back({at, k.size, assumes[i]});
  }
}

/// Tells the queue that the launch may fail or print.
inline void expect_reports(const work& launch, const signature& layout) {
  if (layout.may_fail) expect_failure(launch);
  if (layout.may_print) launch.queue.output.expect_output();
}

inline void enqueue_piece(queue_state& q, const kernel_call& call, const std::string& location) {
  q.commands->run(call, location);
  count_one(totals.pieces_enqueued);
  if (q.device.info.traits.runs_on_wait) q.commands->finish();
}

/// Returns false, with nothing done, if the launch's managed memory must first be moved.
inline bool replay(const work& launch, past_launch& past, const std::string& location) {
  for (const past_launch::input& input : past.inputs) past.call.words[input.word] = read_host(input.at, input.size);
  if (past.managed && !managed()->begin_replay(launch, *past.managed)) return false;
  const auto end_replay = [](managed_memory* memory) { memory->end_replay(); };
  const std::unique_ptr<managed_memory, decltype(end_replay)> at_the_end(past.managed ? managed() : nullptr);

  for (const area& one : past.buffers) use(launch, one.buffer->users, one.bytes, one.written);
  if (open_call* call = this_call) {
    call->has_effects |= past.has_effects;
    call->may_stay = false;
  }
  expect_reports(launch, *past.layout);
  enqueue_piece(launch.queue, past.call, location);
  return true;
}

/// A kernel's recent launches.
class launch_history {
public:
  past_launch* find(const strand& owner, const launch_site& site) {
    if (rest_ != 0) {
      --rest_;
      return nullptr;
    }
    for (past_launch& past : launches_)
      if (past.fits(owner, site)) {
        ++hits_;
        return &past;
      }
    if (++misses_ < most_misses) return nullptr;
    // It starts afresh. Searching costs time too, so it first sits out some launches if few were replays.
    rest_ = hits_ < misses_ ? longest_rest : 0;
    hits_ = misses_ = 0;
    launches_.clear();
    return nullptr;
  }

  /// The launches so far could not be remembered, for a reason that will pass. So they say nothing about later ones.
  void forgive_misses() { misses_ = rest_ = 0; }

  bool has_room() const { return rest_ == 0 && launches_.size() < most_launches; }
  void add(past_launch launch) { launches_.push_back(std::move(launch)); }

  static constexpr std::size_t most_launches = 8, most_misses = 24, longest_rest = 500;

private:
  std::vector<past_launch> launches_;
  std::size_t hits_ = 0, misses_ = 0, rest_ = 0;
};

} // namespace ferry::detail
