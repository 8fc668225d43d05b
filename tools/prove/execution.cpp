#include "execution.hpp"

namespace ferry::prove {

namespace {

using block = llvm::BasicBlock;
using claim_kind = execution::claim::kind;

/// A way out of a block, with what it carries.
struct edge {
  const block *from, *to;
  formula taken;            ///< Given that the item has reached `from`.
  std::vector<term> values; ///< For the phis of `to`.
  term phase;
};

/// The edges that end one iteration, with their conditions from its start.
struct iteration_ends {
  std::optional<edge> back;
  std::vector<edge> exits;
};

/// The solver reuses the ids of the terms that are freed, and its work depends on ids. So that it is the same in every
/// run, no terms are kept in the order of addresses.
struct in_order_of_code {
  bool operator()(const llvm::Value* a, const llvm::Value* b) const { return code->number_of(a) < code->number_of(b); }

  const kernel* code;
};
template <class T> using by_value = std::map<const llvm::Value*, T, in_order_of_code>;

class executor {
public:
  executor(const kernel& code, const std::vector<invariant>& invariants, two_items& items, unsigned item, logic& known,
           arithmetic& numbers)
      : code_(code), invariants_(invariants), items_(items), item_(item), logic_(known), numbers_(numbers),
        loops_ended_(known.truth(true)), checks_passed_(known.truth(true)) {}

  execution run() {
    run_body(nullptr, logic_.truth(true), numbers_.constant(0));
    return std::move(result_);
  }

private:
  /// The same for both items.
  std::string name_of(const llvm::Value* value, const char* what = "value") const {
    return what + std::to_string(code_.number_of(value));
  }

  /// What an unknown may depend on: the item or only its group, and the iterations.
  std::vector<z3::expr> context(bool is_uniform) const {
    std::vector<z3::expr> arguments{is_uniform ? items_.group_names[item_] : logic_.number(item_)};
    llvm::append_range(arguments, at_);
    return arguments;
  }
  bool is_taken(const invariant& one) const { return llvm::is_contained(invariants_, one); }
  void set(const llvm::Value* value, const term& to) { values_.insert_or_assign(value, to); }
  void claim(claim_kind what, const formula& reached, const z3::expr& value, std::size_t invariant,
             const llvm::Instruction* barrier = nullptr) {
    if (is_listing_)
      result_.claims.push_back({what, both(reached, loops_ended_), value, at_, time_, invariant, barrier});
  }

  term get(const llvm::Value* value);
  term get_signed(const llvm::Value* value) { return numbers_.as_signed(get(value), bits_of(value)); }
  term evaluate(const llvm::Instruction& one);
  void run_block(const block& one, const formula& reached, term& phase);
  const block* parent_of(const block* one, const llvm::Loop* loop) const;
  bool always_follows(const block* one, const block* parent, const llvm::Loop* loop) const;
  edge join(const std::vector<edge>& ways);
  iteration_ends run_body(const llvm::Loop* loop, const formula& reached, const term& phase);
  std::optional<std::vector<edge>> unroll(const llvm::Loop& loop, const formula& reached, const edge& start);
  std::vector<edge> run_loop(const llvm::Loop& loop, const formula& reached, const edge& start);
  iteration_ends run_iteration(const llvm::Loop& loop, const formula& reached, const edge& start, const term& count);
  void claim_invariants(const llvm::Loop& loop, const formula& reached, const edge& start, const edge& now,
                        const term& count);
  term stride_of(const invariant& one);
  formula meaning_of(const invariant& one, const term& value, const term& first, const term& count);
  term variable_in(const llvm::Loop& loop, const llvm::PHINode& variable, const term& first);

  const kernel& code_;
  const std::vector<invariant>& invariants_;
  two_items& items_;
  const unsigned item_;
  logic& logic_;
  arithmetic& numbers_;

  execution result_;
  by_value<term> values_{in_order_of_code{&code_}};
  iterations at_;
  formula loops_ended_, checks_passed_; ///< Of those so far.
  bool is_listing_ = true;              ///< False in a last iteration, which the arbitrary one stands for.
  unsigned time_ = 1, undefined_values_ = 0;
};

term executor::get(const llvm::Value* value) {
  if (const input* given = code_.input_of(value)) return items_.value_of(*given, item_);
  if (llvm::isa<llvm::Instruction>(value)) return values_.at(value);
  if (const auto* number = llvm::dyn_cast<llvm::ConstantInt>(value))
    return numbers_.constant(number->getBitWidth() == 1 ? wide{number->isOne()} : wide{number->getSExtValue()});
  if (const auto* number = llvm::dyn_cast<llvm::ConstantFP>(value))
    return numbers_.constant(number->getValueAPF().bitcastToAPInt().getSExtValue());
  if (const auto* constant = llvm::dyn_cast<llvm::ConstantExpr>(value)) {
    std::vector<term> operands;
    for (const llvm::Value* operand : constant->operand_values()) operands.push_back(get(operand));
    if (auto result = numbers_.compute(llvm::cast<llvm::Operator>(*constant), operands, code_.entry->getDataLayout()))
      return *result;
  }
  const std::string name = "undefined" + std::to_string(undefined_values_++);
  return numbers_.any_of_width(logic_.unknown(name, context(false)), bits_of(value));
}

term executor::evaluate(const llvm::Instruction& one) {
  const auto unknown = [&](const std::string& name, const std::vector<z3::expr>& arguments) {
    return numbers_.any_of_width(logic_.unknown(name, arguments), bits_of(&one));
  };
  if (const access* made = code_.access_of(&one); made && !made->is_atomic && !made->is_volatile) {
    const z3::expr address = get_signed(made->pointer).value;
    if (code_.is_never_written(*made) && !code_.is_local(*made))
      return unknown("load" + std::to_string(made->bytes), {address});
    // Two items of a group that make the same load in the same phase get the same value, unless there is a race. The
    // first race of a run is found without that.
    std::vector<z3::expr> arguments = context(true);
    arguments.push_back(address);
    return unknown(name_of(&one), arguments);
  }
  const bool is_pure = llvm::isa<llvm::CallInst>(one) ? code_.call_of(&one) == call_kind::pure
                                                      : !llvm::isa<llvm::LoadInst, llvm::AllocaInst>(one);
  if (!is_pure || code_.depends_on_placement(one)) return unknown(name_of(&one), context(false));

  std::vector<term> operands;
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&one);
  for (const llvm::Value* operand : call ? call->args() : one.operands()) operands.push_back(get(operand));
  if (auto result = numbers_.compute(llvm::cast<llvm::Operator>(one), operands, one.getDataLayout())) return *result;
  const auto values = llvm::map_range(operands, [](const term& operand) { return operand.value; });
  return unknown(name_of(&one), {values.begin(), values.end()});
}

void executor::run_block(const block& one, const formula& reached, term& phase) {
  for (const llvm::Instruction& next : one) {
    if (llvm::isa<llvm::PHINode>(next) || next.isTerminator() || code_.input_of(&next)) continue;
    if (const access* made = code_.access_of(&next); made && is_listing_)
      result_.accesses.push_back({&next, both(reached, both(loops_ended_, checks_passed_)), get_signed(made->pointer),
                                  phase, made->stored ? std::optional(get(made->stored)) : std::nullopt});
    if (code_.is_barrier(next)) {
      claim(claim_kind::agreed, logic_.truth(true), reached, 0, &next);
      phase = numbers_.add(phase, numbers_.constant(1));
    } else if (code_.call_of(&next) == call_kind::check) {
      checks_passed_ = both(checks_passed_, either(opposite(reached), numbers_.is_set(get(next.getOperand(0)))));
    }
    if (!next.getType()->isVoidTy()) set(&next, evaluate(next));
  }
}

/// The block's dominator in the loop's body, where an inner loop counts as its header.
const block* executor::parent_of(const block* one, const llvm::Loop* loop) const {
  const block* parent = code_.dominators.getNode(one)->getIDom()->getBlock();
  for (const llvm::Loop* inner = code_.loops.getLoopFor(parent); inner != loop; inner = inner->getParentLoop())
    parent = inner->getHeader();
  return parent;
}

/// Whether an item at `parent` gets to `one` in the same iteration, if the loops between them end.
bool executor::always_follows(const block* one, const block* parent, const llvm::Loop* loop) const {
  std::set<const block*> seen{one};
  std::vector<const block*> work{parent};
  while (!work.empty()) {
    const block* const from = work.back();
    work.pop_back();
    if (llvm::succ_empty(from)) return false;
    for (const block* to : llvm::successors(from)) {
      if (loop && (to == loop->getHeader() || !loop->contains(to))) return false;
      if (seen.insert(to).second) work.push_back(to);
    }
  }
  return true;
}

/// The ways lead to one block, and their conditions start at one place.
edge executor::join(const std::vector<edge>& ways) {
  edge all = ways.front();
  for (const edge& way : llvm::drop_begin(ways)) {
    all.taken = either(all.taken, way.taken);
    all.phase = numbers_.choose(way.taken, way.phase, all.phase);
    for (std::size_t i = 0; i < all.values.size(); ++i)
      all.values[i] = numbers_.choose(way.taken, way.values[i], all.values[i]);
  }
  return all;
}

/// One iteration, or without a loop the whole kernel. The header's phis have their values.
iteration_ends executor::run_body(const llvm::Loop* loop, const formula& reached, const term& phase) {
  const block* const first = loop ? loop->getHeader() : code_.blocks.front();
  // Each block's condition is kept from its parent on, so that what all items do alike is the same term for both.
  by_value<formula> from_parent(values_.key_comp());
  const auto condition_between = [&](const block* start, const block* end) {
    formula all = logic_.truth(true);
    for (; end != start; end = parent_of(end, loop)) all = both(from_parent.at(end), all);
    return all;
  };
  by_value<std::vector<edge>> ways_in(values_.key_comp());
  iteration_ends ends;
  const auto leave = [&](edge way) {
    if (way.taken.is_false()) return;
    const bool ends_iteration = loop && (way.to == first || !loop->contains(way.to));
    way.taken = both(condition_between(ends_iteration ? first : parent_of(way.to, loop), way.from), way.taken);
    if (!ends_iteration)
      ways_in[way.to].push_back(way);
    else if (way.to == first)
      ends.back = way;
    else
      ends.exits.push_back(way);
  };

  for (const block* one : code_.blocks) {
    if (one != first && !ways_in.contains(one)) continue;
    edge way_in = one == first ? edge{one, one, reached, {}, phase} : join(ways_in[one]);
    if (one != first)
      from_parent.emplace(one, always_follows(one, parent_of(one, loop), loop) ? logic_.truth(true) : way_in.taken);
    const formula here = both(reached, condition_between(first, one));
    if (const llvm::Loop* inner = code_.loops.getLoopFor(one); inner != loop) {
      for (edge way : run_loop(*inner, here, way_in)) {
        way.from = one;
        leave(way);
      }
      continue;
    }
    for (const auto& [variable, value] : llvm::zip(one->phis(), way_in.values)) set(&variable, value);
    run_block(*one, here, way_in.phase);

    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(one->getTerminator());
    if (!branch && !llvm::succ_empty(one)) throw undecided("it has a branch of an unknown kind");
    if (!branch) continue;
    const bool has_choice = branch->isConditional() && branch->getSuccessor(0) != branch->getSuccessor(1);
    const formula test = has_choice ? numbers_.is_set(get(branch->getCondition())) : logic_.truth(true);
    for (unsigned side = 0; side < (has_choice ? 2 : 1); ++side) {
      edge way{one, branch->getSuccessor(side), side == 0 ? test : opposite(test), {}, way_in.phase};
      for (const llvm::PHINode& variable : way.to->phis())
        way.values.push_back(get(variable.getIncomingValueForBlock(one)));
      leave(way);
    }
  }
  return ends;
}

/// Empty, and without any effect, unless the loop is sure to end soon. That depends only on the terms' bounds, so it is
/// the same in an outer loop's last iteration as in its arbitrary one, where the invariants are claimed.
std::optional<std::vector<edge>> executor::unroll(const llvm::Loop& loop, const formula& reached, const edge& start) {
  constexpr int most_iterations = 17;
  const execution before = result_;
  const formula ended_before = loops_ended_, passed_before = checks_passed_;
  std::vector<edge> exits;
  edge now = start;
  now.taken = logic_.truth(true);
  for (int count = 0; count < most_iterations; ++count) {
    for (const auto& [variable, value] : llvm::zip(loop.getHeader()->phis(), now.values)) set(&variable, value);
    at_.push_back(logic_.number(count));
    iteration_ends ends = run_body(&loop, both(reached, now.taken), now.phase);
    at_.pop_back();
    for (edge& way : ends.exits) {
      way.taken = both(now.taken, way.taken);
      exits.push_back(way);
    }
    if (!ends.back) return exits;
    ends.back->taken = both(now.taken, ends.back->taken);
    now = *ends.back;
  }
  result_ = before;
  loops_ended_ = ended_before;
  checks_passed_ = passed_before;
  return {};
}

term executor::stride_of(const invariant& one) {
  const step change = *step_of(*one.variable, *one.loop);
  return numbers_.as_signed(numbers_.scale(get_signed(change.amount), change.factor), bits_of(one.variable));
}

formula executor::meaning_of(const invariant& one, const term& value, const term& first, const term& count) {
  using enum invariant::kind;
  // The value's bounds may rest on this very invariant, so nothing is folded.
  switch (one.what) {
  case stepped: return value.value == numbers_.add(first, numbers_.multiply(count, stride_of(one))).value;
  case rises: return value.value >= first.value;
  case falls: return value.value <= first.value;
  case not_negative: return value.value >= 0;
  case below: return value.value < get_signed(one.bound).value;
  case at_most: return value.value <= get_signed(one.bound).value;
  case at_least: return value.value >= get_signed(one.bound).value;
  case above: return value.value > get_signed(one.bound).value;
  default: return value.value - stride_of(one).value < get_signed(one.bound).value;
  }
}

/// The variable in the current iteration, as a signed number, with the bounds that the invariants give.
term executor::variable_in(const llvm::Loop& loop, const llvm::PHINode& variable, const term& first) {
  using enum invariant::kind;
  const z3::expr unknown = logic_.unknown(name_of(&variable), context(is_taken({uniform, &loop, &variable})));
  const term whole = numbers_.any_of_width(unknown, bits_of(&variable));
  term narrow = whole;
  for (const invariant& one : invariants_) {
    if (one.variable != &variable) continue;
    if (one.what == rises) narrow.low = std::max(narrow.low, first.low);
    if (one.what == falls) narrow.high = std::min(narrow.high, first.high);
    if (one.what == not_negative) narrow.low = std::max<wide>(narrow.low, 0);
    if (one.what == below) narrow.high = std::min(narrow.high, get_signed(one.bound).high - 1);
    if (one.what == at_most) narrow.high = std::min(narrow.high, get_signed(one.bound).high);
    if (one.what != stepped && one.what != was_below) continue;
    const term stride = stride_of(one);
    if (one.what == stepped) narrow.zeros = std::min(first.zeros, stride.zeros);
    if (one.what == was_below) narrow.high = std::min(narrow.high, get_signed(one.bound).high + stride.high - 1);
  }
  return narrow.low < narrow.high ? narrow : whole;
}

term as_variable(arithmetic& numbers, const term& value, const llvm::PHINode& variable) {
  return bits_of(&variable) == 1 ? value : numbers.as_signed(value, bits_of(&variable));
}

/// That the invariants hold of the values which `now` carries into iteration `count`.
void executor::claim_invariants(const llvm::Loop& loop, const formula& reached, const edge& start, const edge& now,
                                const term& count) {
  for (const auto& [variable, first, value] : llvm::zip(loop.getHeader()->phis(), start.values, now.values))
    for (const auto& [number, one] : llvm::enumerate(invariants_)) {
      if (one.variable != &variable) continue;
      const term own = as_variable(numbers_, value, variable);
      if (one.is_about_two_items())
        claim(claim_kind::agreed, reached, own.value, number);
      else
        claim(claim_kind::holds, reached, meaning_of(one, own, as_variable(numbers_, first, variable), count), number);
    }
}

/// The caller has put `count` among the current iterations.
iteration_ends executor::run_iteration(const llvm::Loop& loop, const formula& reached, const edge& start,
                                       const term& count) {
  ++time_;
  const auto note = [&](const z3::expr& subject, const formula& fact) {
    logic_.note(subject, z3::implies(reached, fact), time_);
  };
  for (const auto& [variable, given] : llvm::zip(loop.getHeader()->phis(), start.values)) {
    const term first = as_variable(numbers_, given, variable), value = variable_in(loop, variable, first);
    set(&variable, value);
    result_.unknowns.push_back({value.value, &loop, &variable});
    note(value.value, z3::implies(count.value == 0, value.value == first.value));
    for (const invariant& one : invariants_)
      if (one.variable == &variable && !one.is_about_two_items())
        note(value.value, meaning_of(one, value, first, count));
  }
  if (!code_.has_barrier(loop)) return run_body(&loop, reached, start.phase);

  // Once it is proved that all reach each barrier, a group's items have the same phase in the same iteration.
  const bool always_has_barrier = llvm::any_of(loop.blocks(), [&](const block* one) {
    return code_.has_barrier(*one) && code_.dominators.dominates(one, loop.getLoopLatch());
  });
  const term phase{logic_.unknown(name_of(loop.getHeader(), "phase"), context(true)), 0, wide{1} << 64};
  note(phase.value, z3::implies(count.value == 0, phase.value == start.phase.value));
  note(phase.value, phase.value >= (always_has_barrier ? start.phase.value + count.value : start.phase.value));
  iteration_ends ends = run_body(&loop, reached, phase);
  result_.rounds.push_back({&loop, reached, at_, phase,
                            is_listing_ && ends.back ? std::optional(ends.back->phase) : std::nullopt,
                            always_has_barrier});
  return ends;
}

/// Returns its exits, with their conditions from its start.
std::vector<edge> executor::run_loop(const llvm::Loop& loop, const formula& reached, const edge& start) {
  if (!loop.getLoopLatch()) throw undecided("it has a loop of an unknown shape");
  if (is_geometric(loop))
    if (std::optional<std::vector<edge>> exits = unroll(loop, reached, start)) return *exits;

  const block* const header = loop.getHeader();
  const invariant ends_alike{invariant::kind::ends_alike, &loop};
  const auto counter = [&](const char* what, bool is_uniform) {
    const z3::expr count = logic_.unknown(name_of(header, what), context(is_uniform));
    logic_.note(count, count >= 0);
    // No loop can run for longer.
    return term{count, 0, wide{1} << 56};
  };
  const term last = counter("last", is_taken(ends_alike));
  const formula ends = logic_.unknown_truth(name_of(header, "ends"), context(false));
  const formula ended_before = loops_ended_, passed_before = checks_passed_;
  result_.unknowns.push_back({last.value, &loop, nullptr});

  if (is_listing_) {
    const llvm::Instruction* barrier = nullptr;
    for (const block* one : loop.blocks())
      for (const llvm::Instruction& next : *one)
        if (code_.is_barrier(next)) barrier = &next;
    if (barrier) claim(claim_kind::agreed, logic_.truth(true), reached, 0, barrier);
    claim_invariants(loop, reached, start, start, numbers_.constant(0));

    const term count = counter("iteration", false), next = numbers_.add(count, numbers_.constant(1));
    at_.push_back(count.value);
    const std::optional<edge> back = run_iteration(loop, reached, start, count).back;
    const formula goes_on = back ? back->taken : logic_.truth(false);
    if (back) claim_invariants(loop, both(reached, goes_on), start, *back, next);
    if (barrier) claim(claim_kind::agreed, reached, goes_on, 0, barrier);
    if (is_taken(ends_alike))
      claim(claim_kind::agreed, reached, goes_on, llvm::find(invariants_, ends_alike) - invariants_.begin());

    ++time_;
    logic_.note(count.value, count.value <= last.value, time_);
    logic_.note(count.value, z3::implies(reached && count.value < last.value, goes_on), time_);
    // One phase may span two iterations, which then must be known to follow each other.
    at_.back() = next.value;
    if (barrier && back)
      for (const auto& [variable, first, value] : llvm::zip(header->phis(), start.values, back->values)) {
        const term then = variable_in(loop, variable, as_variable(numbers_, first, variable));
        logic_.note(get(&variable).value,
                    z3::implies(reached && count.value < last.value,
                                then.value == as_variable(numbers_, value, variable).value),
                    time_);
      }
    at_.pop_back();
    loops_ended_ = ended_before;
    checks_passed_ = passed_before;
  }

  const bool was_listing = std::exchange(is_listing_, false);
  at_.push_back(last.value);
  const iteration_ends ways = run_iteration(loop, reached, start, last);
  at_.pop_back();
  is_listing_ = was_listing;
  // Only what follows the loop may rest on its end, or an endless loop would prove anything.
  if (ways.back) logic_.note(last.value, z3::implies(reached && ends, opposite(ways.back->taken)), time_);
  loops_ended_ = both(loops_ended_, ends);
  return ways.exits;
}

} // namespace

execution execute(const kernel& code, const std::vector<invariant>& invariants, two_items& items, unsigned item,
                  logic& known, arithmetic& numbers) {
  return executor(code, invariants, items, item, known, numbers).run();
}

} // namespace ferry::prove
