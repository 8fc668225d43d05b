#include "attempt.hpp"

namespace ferry::prove {

namespace {

formula are_equal(llvm::ArrayRef<z3::expr> first, llvm::ArrayRef<z3::expr> second, formula all) {
  for (const auto& [a, b] : llvm::zip_equal(first, second))
    if (!z3::eq(a, b)) all = both(all, a.is_numeral() && b.is_numeral() ? a.ctx().bool_val(false) : a == b);
  return all;
}

} // namespace

attempt::attempt(const kernel& code, const launches& covered, goal wanted)
    : code_(code), covered_(covered), wanted_(wanted), now_(std::make_unique<model>(code, covered_)) {}

bool attempt::covers_launch_of(wide size) {
  formula is_large = now_->known.truth(true);
  for (const std::vector<term>* sizes : {&now_->items.launch.groups, &now_->items.launch.group_size})
    for (const term& one : *sizes) is_large = both(is_large, one.value >= now_->known.number(std::min(size, one.high)));
  for (const wide limit : {wide{64}, wide{1} << 12, wide{1} << 64})
    if (now_->known.example_of(both(is_large, is_small(limit, false)))) return true;
  return false;
}

void attempt::execute_both() {
  now_ = std::make_unique<model>(code_, covered_);
  for (const unsigned item : {0, 1})
    now_->runs[item] = execute(code_, invariants_, now_->items, item, now_->known, now_->numbers);
  const execution &first = now_->runs[0], &second = now_->runs[1];
  const bool are_alike =
      std::ranges::equal(first.accesses, second.accesses, {}, &execution::made_access::where,
                         &execution::made_access::where) &&
      std::ranges::equal(first.claims, second.claims, {}, &execution::claim::time, &execution::claim::time);
  if (!are_alike) throw undecided("the prover took different ways for its two items");
  order_rounds();
  list_dangers();
}

/// An iteration's last phase is at most the first of any later iteration, in any item of the group.
void attempt::order_rounds() {
  for (const unsigned item : {0, 1})
    for (const unsigned other : {0, 1})
      for (const execution::round& early : now_->runs[item].rounds)
        for (const execution::round& late : now_->runs[other].rounds) {
          if (early.loop != late.loop || !early.phase_at_end || &early == &late) continue;
          const formula together = item == other ? now_->known.truth(true) : now_->items.share_group;
          const formula same_run = are_equal(llvm::ArrayRef(early.at).drop_back(), llvm::ArrayRef(late.at).drop_back(),
                                             both(together, both(early.reached, late.reached)));
          if (same_run.is_false()) continue;
          const z3::expr between = late.at.back() - early.at.back() - 1, end = early.phase_at_end->value;
          now_->known.note(early.phase.value,
                           z3::implies(same_run && between >= 0,
                                       late.phase.value >= (early.always_has_barrier ? end + between : end)),
                           logic::at_the_end);
        }
}

std::optional<attempt::danger> attempt::race_between(const execution::made_access& first,
                                                     const execution::made_access& second) {
  const access &a = *code_.access_of(first.where), &b = *code_.access_of(second.where);
  if (!code_.may_conflict(a, b) || (wanted_ != goal::everything && !(a.writes && b.writes)) ||
      (wanted_ == goal::writes_alone && code_.line_of(*first.where) != code_.line_of(*second.where)))
    return {};
  arithmetic& numbers = now_->numbers;
  const auto starts_before_end = [&](const term& start, const term& other, unsigned bytes) {
    return numbers.less(start, numbers.add(other, numbers.constant(bytes)));
  };
  const formula same_address = numbers.equal(first.address, second.address), yes = now_->known.truth(true);
  const unsigned zeros = std::min(first.address.zeros, second.address.zeros);
  const bool are_aligned = a.bytes == b.bytes && zeros >= llvm::Log2_32_Ceil(a.bytes);
  const bool are_unknown = code_.is_unknown(a) || code_.is_unknown(b);
  const formula overlap = are_unknown   ? yes
                          : are_aligned ? same_address
                                        : both(starts_before_end(first.address, second.address, b.bytes),
                                               starts_before_end(second.address, first.address, a.bytes));

  const formula &share_group = now_->items.share_group, no = opposite(yes);
  const formula in_group =
      a.is_atomic && b.is_atomic ? no : both(share_group, numbers.equal(first.phase, second.phase));
  const formula unordered = either(in_group, code_.is_local(a) ? no : opposite(share_group));
  const formula question = both(both(first.happens, second.happens), both(overlap, unordered));
  if (question.is_false()) return {};
  const bool may_write_the_same = first.stored && second.stored && a.bytes == b.bytes && !are_unknown;
  return danger{question, logic::at_the_end, first.where, second.where,
                may_write_the_same ? opposite(both(same_address, numbers.equal(*first.stored, *second.stored))) : yes};
}

formula attempt::failure_of(std::size_t claim) {
  const execution::claim &first = now_->runs[0].claims[claim], &second = now_->runs[1].claims[claim];
  if (first.what == execution::claim::kind::holds) return both(first.reached, opposite(first.value));
  if (z3::eq(first.value, second.value)) return now_->known.truth(false);
  const formula together = are_equal(first.at, second.at, now_->items.share_group);
  return both(both(together, both(first.reached, second.reached)), first.value != second.value);
}

/// The barriers come first, as phases mean nothing unless all items reach them.
void attempt::list_dangers() {
  const execution &first = now_->runs[0], &second = now_->runs[1];
  for (const auto& [number, one] : llvm::enumerate(first.claims))
    if (one.barrier && wanted_ == goal::everything)
      now_->dangers.push_back({failure_of(number), one.time, one.barrier, nullptr, now_->known.truth(true)});
  // The items are arbitrary, so each pair is needed one way round only.
  for (std::size_t i = 0; i < first.accesses.size(); ++i) {
    constexpr std::size_t most_dangers = 50'000;
    if (now_->dangers.size() > most_dangers) throw undecided("it has too many pairs of accesses that may race");
    for (std::size_t j = i + 1; j-- > 0;)
      if (std::optional<danger> race = race_between(first.accesses[j], second.accesses[i]))
        now_->dangers.push_back(*race);
  }
}

std::set<unsigned> attempt::parts_of_dangers() const {
  z3::expr_vector questions(now_->known.context);
  for (const danger& one : now_->dangers) questions.push_back(one.question);
  return now_->known.background_of(z3::mk_or(questions)).parts;
}

/// Only for the variables that some danger depends on.
void attempt::guess(const std::vector<invariant>& hopeless) {
  const std::set<unsigned> parts = parts_of_dangers();
  for (const execution& run : now_->runs)
    for (const execution::loop_unknown& one : run.unknowns)
      if (parts.contains(one.value.id()))
        for (const invariant& guessed : guess_invariants(code_, *one.loop, one.variable))
          if (!llvm::is_contained(invariants_, guessed) && !llvm::is_contained(hopeless, guessed))
            invariants_.push_back(guessed);
}

/// Returns whether there were any. The others' proofs may have rested on them.
bool attempt::drop_false_invariants(std::vector<invariant>& dropped) {
  std::set<std::size_t, std::greater<>> failed;
  for (const auto& [number, one] : llvm::enumerate(now_->runs[0].claims))
    if (!one.barrier && !failed.contains(one.invariant) && now_->known.may_hold(failure_of(number), one.time))
      failed.insert(one.invariant);
  for (const std::size_t number : failed) {
    dropped.push_back(invariants_[number]);
    invariants_.erase(invariants_.begin() + number);
  }
  return !failed.empty();
}

bool attempt::is_possible(const danger& one) {
  // The values are left out at first: few proofs need them, and they draw in much of the kernel.
  if (!now_->known.may_hold(one.question, one.time)) return false;
  if (one.writes_differ.is_true() || now_->known.may_hold(both(one.question, one.writes_differ), one.time)) return true;
  has_equal_writes_ = true;
  return false;
}

bool attempt::prove(std::vector<invariant>& hopeless) {
  invariants_.clear();
  execute_both();
  guess(hopeless);
  if (!invariants_.empty()) {
    do execute_both();
    while (drop_false_invariants(hopeless));
  }
  for (failed_ = 0; failed_ < now_->dangers.size(); ++failed_)
    if (is_possible(now_->dangers[failed_])) {
      gave_up_ = now_->known.gave_up();
      return false;
    }
  return true;
}

std::set<std::size_t> attempt::used_scalars() const {
  const std::set<unsigned> parts = parts_of_dangers();
  std::set<std::size_t> used;
  for (const auto& [number, one] : llvm::enumerate(now_->items.launch.scalars))
    if (!one.is_constant() && parts.contains(one.value.id())) used.insert(number);
  return used;
}

/// Of the sizes and scalars that are open.
formula attempt::is_small(wide limit, bool is_positive) const {
  const launch_values<term>& launch = now_->items.launch;
  formula all = now_->known.truth(true);
  for (const term& one : llvm::concat<const term>(launch.groups, launch.group_size, launch.scalars))
    if (!one.is_constant())
      all = both(all,
                 now_->known.number(is_positive ? 1 : -limit) <= one.value && one.value <= now_->known.number(limit));
  return all;
}

example attempt::example_in(const z3::model& values) const {
  const auto read = [&](const std::vector<term>& terms) {
    std::vector<wide> numbers;
    for (const term& one : terms) {
      const z3::expr number = values.eval(one.value, true);
      std::int64_t small = 0;
      numbers.push_back(number.is_numeral_i64(small) ? wide{small} : wide{number.get_numeral_uint64()});
    }
    return numbers;
  };
  const two_items& items = now_->items;
  example result{
      {read(items.launch.groups), read(items.launch.group_size), read(items.launch.scalars)}, {}, covered_.lanes};
  for (const unsigned item : {0, 1})
    result.places[item] = {read(items.places[item].group), read(items.places[item].local)};
  return result;
}

std::optional<witness> attempt::find_witness() {
  // Small examples are easy to follow, and quick to run.
  constexpr std::pair<wide, bool> shapes[] = {
      {4, true}, {64, true}, {1 << 12, true}, {1 << 12, false}, {wide{1} << 64, false}};
  constexpr int most_dangers = 12;
  int tried = 0;
  for (const danger& one : llvm::drop_begin(now_->dangers, failed_)) {
    const auto has_data_in_address = [&](const llvm::Instruction* where) {
      return code_.is_unknown(*code_.access_of(where)) || code_.comes_from_data(code_.access_of(where)->pointer);
    };
    if (one.second && (has_data_in_address(one.first) || has_data_in_address(one.second) ||
                       code_.may_be_ordered(*one.first, *one.second)))
      continue;
    // The lanes of a sub-group may well get the same value from an exchange.
    const auto writes_exchanged_value = [&](const llvm::Instruction* where) {
      const llvm::Value* const stored = code_.access_of(where)->stored;
      return stored && code_.comes_from_exchange(stored);
    };
    if (one.second && writes_exchanged_value(one.first) && writes_exchanged_value(one.second)) continue;
    if (!is_possible(one)) continue;
    for (const auto& [limit, is_positive] : shapes)
      if (const auto values = now_->known.example_of(
              both(both(one.question, one.writes_differ), is_small(limit, is_positive)), one.time))
        if (std::optional<witness> found = confirm(code_, example_in(*values))) return found;
    if (++tried == most_dangers) break;
  }
  return {};
}

std::string attempt::reason() const {
  const danger& one = now_->dangers.at(failed_);
  const std::string first = code_.line_of(*one.first);
  if (!one.second) return "it was not shown that all items of a group reach the barrier at " + first;
  for (const llvm::Instruction* where : {one.first, one.second})
    if (const access& made = *code_.access_of(where); code_.is_unknown(made))
      return "the access at " + code_.line_of(*where) + " is to " + code_.memory_of(made);
  for (const llvm::Instruction* where : {one.first, one.second})
    if (code_.comes_from_data(code_.access_of(where)->pointer))
      return "the index at " + code_.line_of(*where) + " is read from data";
  const std::string second = code_.line_of(*one.second);
  const std::string pair = "the accesses to " + code_.memory_of(*code_.access_of(one.first)) + " at " + first +
                           (first == second ? "" : " and " + second);
  if (code_.may_be_ordered(*one.first, *one.second)) return "only atomics, a lock or a warp can order " + pair;
  if (gave_up_) return "the solver gave up on " + pair;
  return "neither a proof nor a race for all data was found for " + pair;
}

} // namespace ferry::prove
