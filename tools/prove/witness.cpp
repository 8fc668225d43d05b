#include "witness.hpp"

#include <llvm/Analysis/ConstantFolding.h>

namespace ferry::prove {

namespace {

/// What one item surely does. It has no data, so it skips the code that a branch on data leads to.
class concrete_run {
public:
  struct made_access {
    const llvm::Instruction* where;
    std::size_t phase;
    const llvm::Constant* stored; ///< Null if it is unknown.
  };

  concrete_run(const kernel& code, const example& values, unsigned item)
      : code_(code), launch_(values.launch), place_(values.places[item]), lanes_(values.lanes) {
    constexpr std::size_t most_steps = 400'000;
    const llvm::BasicBlock *now = code.blocks.front(), *before = nullptr;
    for (std::size_t steps = 0; now && steps < most_steps; steps += now ? now->size() : 0) {
      enter(*now, before);
      if (!llvm::all_of(*now, [&](const llvm::Instruction& one) { return run(one); })) return;
      const auto* branch = llvm::dyn_cast<llvm::BranchInst>(now->getTerminator());
      has_ended = !branch;
      if (!branch) return;
      const std::optional<std::int64_t> test = branch->isConditional() ? number_of(branch->getCondition()) : 1;
      before = test ? now : nullptr;
      now = test ? branch->getSuccessor(*test == 0) : skip_branch(*now);
    }
  }

  std::multimap<std::int64_t, made_access> accesses; ///< By address.
  std::vector<const llvm::Instruction*> barriers;
  bool has_ended = false;

private:
  wide value_of(const input& given) const {
    const std::size_t n = given.number;
    const std::vector<wide>&size = launch_.group_size, &own = place_.local;
    const wide rank = (own[2] * size[1] + own[1]) * size[0] + own[0];
    switch (given.kind) {
    case input::constant: return n;
    case input::scalar: return launch_.scalars[n];
    case input::global_id: return place_.group[n] * size[n] + own[n];
    case input::local_id: return own[n];
    case input::group_id: return place_.group[n];
    case input::group_size: return size[n];
    case input::group_count: return launch_.groups[n];
    case input::sub_group_size: return lanes_.at(n);
    case input::sub_group_id: return rank / lanes_.at(n);
    case input::lane_id: return rank % lanes_.at(n);
    default: return std::min<wide>(lanes_.at(n), size[0] * size[1] * size[2] - (rank - rank % lanes_.at(n)));
    }
  }

  /// A pointer is an integer here.
  llvm::Constant* make(const llvm::Value* value, wide number) const {
    const unsigned bits = bits_of(value);
    return llvm::ConstantInt::get(value->getContext(), llvm::APInt(64, static_cast<std::uint64_t>(number)).trunc(bits));
  }

  /// Null if it is unknown.
  llvm::Constant* get(const llvm::Value* value) const {
    if (const input* given = code_.input_of(value)) {
      const bool is_unknown = given->kind == input::scalar && !code_.scalars[given->number].is_integer;
      return is_unknown ? nullptr : make(value, value_of(*given));
    }
    if (llvm::isa<llvm::ConstantInt, llvm::ConstantFP>(value))
      return const_cast<llvm::Constant*>(llvm::cast<llvm::Constant>(value));
    if (const auto* element = llvm::dyn_cast<llvm::GEPOperator>(value); element && llvm::isa<llvm::Constant>(value))
      return address_of(*element);
    return values_.lookup(value);
  }

  std::optional<std::int64_t> number_of(const llvm::Value* value) const {
    const auto* number = llvm::dyn_cast_or_null<llvm::ConstantInt>(get(value));
    return number ? std::optional(number->getSExtValue()) : std::nullopt;
  }

  llvm::Constant* address_of(const llvm::GEPOperator& element) const {
    if (element.getNumIndices() != 1) return nullptr;
    const auto base = number_of(element.getOperand(0)), index = number_of(element.getOperand(1));
    const wide size = code_.entry->getDataLayout().getTypeAllocSize(element.getSourceElementType()).getFixedValue();
    return base && index ? make(&element, *base + *index * size) : nullptr;
  }

  llvm::Constant* evaluate(const llvm::Instruction& one) const {
    if (const auto* element = llvm::dyn_cast<llvm::GEPOperator>(&one)) return address_of(*element);
    if (code_.depends_on_placement(one)) return nullptr;
    if (llvm::isa<llvm::PtrToIntInst>(one)) return get(one.getOperand(0));
    if (llvm::isa<llvm::SelectInst>(one)) {
      const std::optional<std::int64_t> test = number_of(one.getOperand(0));
      return test ? get(one.getOperand(*test != 0 ? 1 : 2)) : nullptr;
    }
    if (!llvm::isa<llvm::BinaryOperator, llvm::CastInst, llvm::CmpInst>(one) || one.getType()->isPointerTy())
      return nullptr;
    llvm::SmallVector<llvm::Constant*> operands;
    for (const llvm::Value* operand : one.operand_values()) operands.push_back(get(operand));
    if (llvm::is_contained(operands, nullptr)) return nullptr;
    llvm::Constant* result =
        llvm::ConstantFoldInstOperands(const_cast<llvm::Instruction*>(&one), operands, one.getDataLayout());
    return llvm::isa_and_nonnull<llvm::ConstantInt, llvm::ConstantFP>(result) ? result : nullptr;
  }

  /// `from` is null after a skip.
  void enter(const llvm::BasicBlock& next, const llvm::BasicBlock* from) {
    std::vector<llvm::Constant*> given;
    for (const llvm::PHINode& variable : next.phis())
      given.push_back(from ? get(variable.getIncomingValueForBlock(from)) : nullptr);
    for (const auto& [variable, value] : llvm::zip(next.phis(), given)) values_[&variable] = value;
  }

  /// Returns whether the item goes on.
  bool run(const llvm::Instruction& one) {
    if (llvm::isa<llvm::PHINode>(one)) return true;
    if (code_.is_barrier(one)) barriers.push_back(&one);
    if (code_.call_of(&one) == call_kind::failure) return false;
    if (code_.call_of(&one) == call_kind::check) return number_of(one.getOperand(0)) != 0;
    if (const access* made = code_.access_of(&one); made && !code_.is_unknown(*made) && number_of(made->pointer)) {
      const made_access now{&one, barriers.size(), made->stored ? get(made->stored) : nullptr};
      if (seen_.emplace(*number_of(made->pointer), now.where, now.phase).second)
        accesses.emplace(*number_of(made->pointer), now);
    }
    values_[&one] = evaluate(one);
    return true;
  }

  /// Returns the block at which the branch's ways meet again; null if the phase there is unknown.
  const llvm::BasicBlock* skip_branch(const llvm::BasicBlock& from) {
    const llvm::BasicBlock* const meeting = code_.post_dominators.getNode(&from)->getIDom()->getBlock();
    std::set<const llvm::BasicBlock*> seen{meeting};
    for (std::vector<const llvm::BasicBlock*> work{&from}; !work.empty();) {
      const llvm::BasicBlock* const one = work.back();
      work.pop_back();
      for (const llvm::BasicBlock* next : llvm::successors(one)) {
        if (!seen.insert(next).second) continue;
        if (code_.has_barrier(*next)) return nullptr;
        for (const llvm::Instruction& skipped : *next) values_.erase(&skipped);
        work.push_back(next);
      }
    }
    return meeting;
  }

  const kernel& code_;
  const launch_values<wide>& launch_;
  const item_place<wide>& place_;
  const std::array<unsigned, 2> lanes_;
  llvm::DenseMap<const llvm::Value*, llvm::Constant*> values_;
  std::set<std::tuple<std::int64_t, const llvm::Instruction*, std::size_t>> seen_;
};

std::optional<witness> find_divergence(const example& values, const concrete_run& first, const concrete_run& second) {
  const auto [own, other] = std::ranges::mismatch(first.barriers, second.barriers);
  const bool first_waits = own != first.barriers.end(), second_waits = other != second.barriers.end();
  if (first_waits && (second_waits || second.has_ended)) return witness{values, {*own, nullptr}};
  if (second_waits && first.has_ended) return witness{values, {nullptr, *other}};
  return {};
}

} // namespace

std::optional<witness> confirm(const kernel& code, const example& values) {
  const concrete_run first(code, values, 0), second(code, values, 1);
  const bool share_group = values.places[0].group == values.places[1].group;
  if (share_group)
    if (std::optional<witness> found = find_divergence(values, first, second)) return found;

  constexpr std::int64_t widest_access = 8;
  for (const auto& [address, one] : first.accesses) {
    const access& a = *code.access_of(one.where);
    const auto near = llvm::make_range(second.accesses.upper_bound(std::max(address, widest_access) - widest_access),
                                       second.accesses.end());
    for (const auto& [other_address, other] : near) {
      if (wide{other_address} >= wide{address} + a.bytes) break;
      const access& b = *code.access_of(other.where);
      const bool overlap = wide{address} < wide{other_address} + b.bytes;
      const bool are_unordered =
          share_group ? one.phase == other.phase && !(a.is_atomic && b.is_atomic) : !code.is_local(a);
      const bool write_the_same = one.stored && one.stored == other.stored && address == other_address;
      // A race before the start of its memory would say more about the example than about the kernel.
      const auto start = std::ranges::find_if(a.regions, [&, at = address](unsigned region) {
        return static_cast<std::uint64_t>(at) >> kernel::region_bits == region + 1;
      });
      if (overlap && are_unordered && !write_the_same && start != a.regions.end() && code.may_conflict(a, b) &&
          !code.may_be_ordered(*one.where, *other.where))
        return witness{
            values, {one.where, other.where}, std::max(address, other_address) - wide{kernel::address_of(*start)}};
    }
  }
  return {};
}

} // namespace ferry::prove
