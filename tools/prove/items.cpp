#include "items.hpp"

namespace ferry::prove {

two_items::two_items(const kernel& code, const launches& covered, logic& known, arithmetic& numbers)
    : group_names{known.unknown("group of 0"), known.unknown("group of 1")},
      share_group(code.is_flat() ? known.truth(false) : group_names[0] == group_names[1]), code_(code),
      covered_(covered), numbers_(numbers) {
  const auto in = [&](const std::string& name, range values) {
    return numbers.within(known.unknown(name), values.low, values.high);
  };
  formula same_group = known.truth(true), same_place = known.truth(true);
  for (unsigned axis = 0; axis < axes; ++axis) {
    const std::string along = "xyz"[axis] + std::string(" ");
    launch.groups.push_back(in(along + "groups", covered.groups[axis]));
    launch.group_size.push_back(in(along + "group size", covered.group_size[axis]));
    for (const unsigned item : {0, 1}) {
      const auto below = [&](const std::string& name, const term& end) {
        term id = in(along + name + std::to_string(item), {0, end.high - 1});
        known.assume(numbers.less(id, end));
        return id;
      };
      places[item].group.push_back(below("group ", launch.groups[axis]));
      places[item].local.push_back(below("item ", launch.group_size[axis]));
    }
    same_group = both(same_group, numbers.equal(places[0].group[axis], places[1].group[axis]));
    same_place = both(same_place, numbers.equal(places[0].local[axis], places[1].local[axis]));
  }
  known.assume(share_group == same_group);
  known.assume(opposite(both(same_group, same_place)));
  for (const auto& [number, values] : llvm::enumerate(covered.scalars))
    launch.scalars.push_back(in("scalar " + std::to_string(number), values));
  for (const precondition& one : covered.preconditions) known.assume(holds(one));
}

term two_items::evaluate(const llvm::Value* of_scalars) {
  if (const input* given = code_.input_of(of_scalars)) return value_of(*given, 0);
  if (const auto* number = llvm::dyn_cast<llvm::ConstantInt>(of_scalars))
    return numbers_.constant(number->getSExtValue());
  const auto& operation = llvm::cast<llvm::Operator>(*of_scalars);
  std::vector<term> operands;
  for (const llvm::Value* operand : operation.operand_values()) operands.push_back(evaluate(operand));
  return numbers_.compute(operation, operands, code_.entry->getDataLayout()).value();
}

formula two_items::holds(const precondition& one) {
  term limit = numbers_.as_signed(evaluate(one.limit), bits_of(one.limit));
  if (one.is_squared) limit = numbers_.multiply(limit, limit);
  const term &groups = launch.groups[one.axis], &group_size = launch.group_size[one.axis];
  switch (one.bounded) {
  case precondition::subject::one: return numbers_.less(numbers_.constant(0), limit);
  case precondition::subject::groups: return opposite(numbers_.less(limit, groups));
  case precondition::subject::group_size: return opposite(numbers_.less(limit, group_size));
  default: return opposite(numbers_.less(limit, numbers_.multiply(groups, group_size)));
  }
}

term two_items::rank_of(unsigned item) {
  term rank = numbers_.constant(0);
  for (unsigned axis = axes; axis-- > 0;)
    rank = numbers_.add(numbers_.multiply(rank, launch.group_size[axis]), places[item].local[axis]);
  return rank;
}

term two_items::items_in_group() {
  return numbers_.multiply(numbers_.multiply(launch.group_size[2], launch.group_size[1]), launch.group_size[0]);
}

term two_items::value_of(const input& given, unsigned item) {
  const item_place<term>& own = places[item];
  const std::size_t n = given.number;
  switch (given.kind) {
  case input::constant: return numbers_.constant(n);
  case input::scalar: return launch.scalars[n];
  case input::global_id: return numbers_.add(numbers_.multiply(own.group[n], launch.group_size[n]), own.local[n]);
  case input::local_id: return own.local[n];
  case input::group_id: return own.group[n];
  case input::group_size: return launch.group_size[n];
  case input::group_count: return launch.groups[n];
  default: break;
  }
  const wide lanes = covered_.lanes.at(n);
  term size = numbers_.constant(lanes), number = numbers_.divide(rank_of(item), lanes);
  if (given.kind == input::sub_group_size) return size;
  if (given.kind == input::sub_group_id) return number;
  if (given.kind == input::lane_id) return numbers_.remainder(rank_of(item), lanes);
  const term left = numbers_.add(items_in_group(), numbers_.scale(number, -lanes));
  return {numbers_.choose(numbers_.less(left, size), left, size).value, 0, lanes};
}

} // namespace ferry::prove
