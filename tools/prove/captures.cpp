#include "captures.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <set>

namespace ferry::prove {

using detail::parameter_kind;

std::string to_text(wide number) {
  const std::uint64_t halves[] = {static_cast<std::uint64_t>(number), static_cast<std::uint64_t>(number >> 64)};
  return llvm::toString(llvm::APInt(128, halves), 10, /*Signed=*/true);
}

std::string name_of_capture(const detail::form& code, std::int32_t index) {
  const auto& all = code.captures;
  if (all.at(index).name.empty()) return "capture " + std::to_string(index);
  // The elements of a pack have one name.
  const bool is_first = std::none_of(all.begin(), all.begin() + index, [&](const detail::capture& other) {
    return other.accessed && other.name == all[index].name;
  });
  return all[index].name + (is_first ? "" : "+" + std::to_string(all[index].offset));
}

std::int32_t first_pointer_of_range(const detail::form& code, std::int32_t index) {
  const detail::capture& own = code.captures.at(index);
  if (own.kind != detail::capture_kind::range) return index;
  const auto first =
      std::find_if(code.captures.begin(), code.captures.begin() + index, [&](const detail::capture& other) {
        return other.accessed && other.kind == own.kind && other.parent == own.parent &&
               other.range_offset == own.range_offset;
      });
  return first - code.captures.begin();
}

std::string place_in(const detail::form& code, std::int32_t index, std::int64_t offset, unsigned bytes) {
  std::string place = std::to_string(offset) + ":" + std::to_string(bytes);
  for (; code.captures.at(index).parent != detail::none; index = code.captures[index].parent)
    place = std::to_string(code.captures[index].offset) + "/" + place;
  return (index == 0 ? "" : code.captures[index].name) + "/" + place;
}

scalar describe_scalar(std::string name, std::string place, unsigned bytes, char type) {
  return {std::move(name), std::move(place), 8 * bytes, type >= 'a', type != 'f' && type != 'd'};
}

// The names are those of `describe_values` in runtime/launch/description.hpp.
std::vector<scalar> traced_scalars(const detail::form& code) {
  std::vector<scalar> all;
  const auto add = [&](std::string name, std::int32_t index, std::int64_t offset, unsigned bytes, char type) {
    const auto is_taken = [&] { return std::ranges::count(all, name, &scalar::name) != 0; };
    if (name.empty()) return;
    if (is_taken()) name += "+" + std::to_string(offset);
    if (!is_taken()) all.push_back(describe_scalar(name, place_in(code, index, offset, bytes), bytes, type));
  };
  for (const detail::parameter& p : code.parameters)
    if (p.kind == parameter_kind::value) add(p.name, p.index, p.offset, p.size, p.type);
  for (const auto& [index, plan] : llvm::enumerate(code.captures))
    if (plan.kind == detail::capture_kind::object && plan.element.size() == 1 && plan.accessed && !plan.written &&
        plan.size == detail::number_size(plan.element[0]))
      add(plan.name, index, 0, plan.size, plan.element[0]);
  return all;
}

std::vector<std::string> captures_read_by_launch(const detail::form& code) {
  std::set<std::int32_t> read;
  for (const detail::parameter& p : code.parameters)
    if (p.kind == parameter_kind::value) read.insert(p.index);
  for (const detail::capture& plan : code.captures)
    if (plan.parent != detail::none && plan.pointer_can_change) read.insert(plan.parent);
  std::vector<std::string> names;
  // Only the closure and the lambda have no name.
  for (const std::int32_t index : read)
    if (!code.captures.at(index).name.empty()) names.push_back(name_of_capture(code, index));
  return names;
}

} // namespace ferry::prove
