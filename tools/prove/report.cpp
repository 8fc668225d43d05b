#include "report.hpp"

#include <llvm/ADT/StringExtras.h>

namespace ferry::prove {

namespace {

using words = std::vector<std::string>;

std::string describe(const std::string& name, range values, range whole) {
  if (values.is_one_value()) return name + " = " + to_text(values.low);
  return (values.low == whole.low ? "" : to_text(values.low) + " <= ") + name + " <= " + to_text(values.high);
}

words describe_ranges(const kernel& code, const launches& covered) {
  words all;
  const auto add_sizes = [&](precondition::subject what, const by_axis<range>& sizes) {
    for (unsigned axis = 0; axis < axes; ++axis)
      if (axis == 0 || sizes[axis].high > 1)
        all.push_back(describe(describe(code, what, axis), sizes[axis], {1, most_groups}));
  };
  add_sizes(precondition::subject::groups, covered.groups);
  if (!code.is_flat()) add_sizes(precondition::subject::group_size, covered.group_size);
  for (const auto& [one, values] : llvm::zip_equal(code.scalars, covered.scalars))
    if (const range whole{one.least(), one.most()}; values != whole && one.is_integer)
      all.push_back(describe(one.name, values, whole));
  return all;
}

words describe_preconditions(const kernel& code, const launches& covered) {
  words all;
  for (const precondition& one : covered.preconditions) all.push_back(describe(code, one));
  return all;
}

/// A proof compares only accesses to the same capture. Local arrays can overlap only each other.
words describe_overlaps(const kernel& code, bool of_local_arrays) {
  words written, others;
  for (const region& one : code.regions)
    if (one.is_capture && one.is_local == of_local_arrays) (one.is_written ? written : others).push_back(one.name);
  // In the source, the kernel reads these itself.
  for (const std::string& name : of_local_arrays ? words{} : code.captures_read_by_launch())
    if (!llvm::is_contained(written, name) && !llvm::is_contained(others, name)) others.push_back(name);
  words all;
  for (std::size_t i = 0; i < written.size(); ++i) {
    words rest(written.begin() + i + 1, written.end());
    llvm::append_range(rest, others);
    if (!rest.empty()) all.push_back(written[i] + " does not overlap " + llvm::join(rest, ", "));
  }
  return all;
}

/// As a tuple in the order x, y, z, without the axes of size 1 at its end.
std::string describe_id(const std::vector<wide>& id, const std::vector<wide>& sizes, unsigned least_axes) {
  words parts;
  for (const wide number : id) parts.push_back(to_text(number));
  while (parts.size() > least_axes && sizes[parts.size() - 1] == 1) parts.pop_back();
  return parts.size() == 1 ? parts[0] : "(" + llvm::join(parts, ", ") + ")";
}

std::string describe_item(const kernel& code, const example& values, unsigned item) {
  const std::string group =
      describe_id(values.places[item].group, values.launch.groups, code.is_cuda ? 1 : code.dimensions);
  if (code.is_flat()) return "item " + group;
  return "item " + describe_id(values.places[item].local, values.launch.group_size, 1) + " of group " + group;
}

} // namespace

void print_assumptions(const kernel& code, const verdict& proof, const std::vector<launches>& traced,
                       std::ostream& out) {
  constexpr std::size_t most_listed = 3;
  words all = describe_preconditions(code, proof.covered);
  if (traced.empty()) all.push_back(llvm::join(describe_ranges(code, proof.covered), ", "));
  for (const launches& one : llvm::ArrayRef(traced).take_front(most_listed))
    out << "  for " << llvm::join(describe_ranges(code, one), ", ") << "\n";
  if (traced.size() > most_listed)
    out << "  and for the trace's " << traced.size() - most_listed << " other launches\n";
  if (code.is_cuda && traced.empty() && (proof.covered.groups[2].high == 1 || proof.covered.group_size[2].high == 1))
    all.emplace_back("the launch's other sizes are 1");
  for (const bool of_local_arrays : {false, true}) llvm::append_range(all, describe_overlaps(code, of_local_arrays));
  if (asks_about_lanes(code, 0) || asks_about_lanes(code, 1))
    all.emplace_back("a sub-group is 1, 2, 4, 8, 16, 32 or 64 items in a row");
  for (const std::string& one : all) out << "  if " << one << "\n";
  if (proof.has_equal_writes) out << "  items may write the same value to the same place\n";
}

void print_witness(const kernel& code, const verdict& found, std::ostream& out) {
  const witness& race = *found.race;
  const example& values = race.values;
  for (const unsigned item : {0, 1}) {
    const llvm::Instruction* const where = race.where[item];
    if (!where) continue;
    out << "  " << code.line_of(*where) << ": " << describe_item(code, values, item);
    if (race.is_divergence()) {
      out << " waits at this barrier, which " << describe_item(code, values, 1 - item) << " does not reach\n";
      continue;
    }
    const access& made = *code.access_of(where);
    out << (made.is_atomic ? " atomically" : "") << (made.writes ? " writes " : " reads ") << code.memory_of(made)
        << " at byte " << to_text(race.byte) << "\n";
  }

  launches exact = found.covered;
  for (unsigned axis = 0; axis < axes; ++axis) {
    exact.groups[axis] = {values.launch.groups[axis], values.launch.groups[axis]};
    exact.group_size[axis] = {values.launch.group_size[axis], values.launch.group_size[axis]};
  }
  for (const auto& [number, value] : llvm::enumerate(values.launch.scalars)) exact.scalars[number] = {value, value};
  words all = describe_ranges(code, exact);
  if (asks_about_lanes(code, 0) || asks_about_lanes(code, 1))
    all.push_back("sub-groups of " + std::to_string(values.lanes[1]));
  out << "  with " << llvm::join(all, ", ") << "\n";
  if (!found.covered.preconditions.empty())
    out << "  although " << llvm::join(describe_preconditions(code, found.covered), ", ") << "\n";
}

std::optional<std::string> line_of_result(const kernel& code) {
  for (const llvm::BasicBlock* one : llvm::reverse(code.blocks))
    for (const llvm::Instruction& next : llvm::reverse(*one))
      if (const access* made = code.access_of(&next); made && made->writes && !code.is_local(*made))
        return code.line_of(next);
  return {};
}

} // namespace ferry::prove
