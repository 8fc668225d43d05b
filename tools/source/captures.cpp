#include "source/captures.hpp"

#include <limits>

namespace ferry::tools {

namespace {

using detail::capture;
using detail::capture_kind;
using detail::parameter;
using detail::parameter_kind;
using llvm::StringRef;

/// `x` for `x.size()`, if that is the accessor; otherwise empty.
std::string range_before(StringRef name, StringRef accessor) {
  return name.consume_back(accessor) && (name.consume_back(".") || name.consume_back("->")) ? name.str() : "";
}

/// The type of its numbers, if they all have the same one and no gaps.
const number_type* only_number_type(const capture& plan) {
  const StringRef letter = StringRef(plan.element).ltrim("0123456789");
  return letter.size() == 1 ? number_type_of(letter.front()) : nullptr;
}

/// As against an element of an array, whose neighbours the kernel reaches from it.
bool is_one_object(const capture& plan) {
  return plan.kind == capture_kind::object && !plan.is_loose && !plan.reaches_outside();
}

bool is_one_number(const capture& plan) {
  return is_one_object(plan) && plan.element.size() == 1 && plan.size == detail::number_size(plan.element[0]);
}

/// A smart pointer's target is an object too.
bool may_be_null(const capture& plan) { return plan.parent != detail::none && plan.pointer_can_change; }

/// The compiler makes such variables for literals, first values and classes.
bool is_compilers_own(const capture& plan) {
  const StringRef name = plan.name;
  return plan.parent == detail::none &&
         (name.starts_with(".") || name.starts_with("__") || name.starts_with("switch.") || name.contains(" for "));
}

std::string describe_memory(const capture& plan, const number_type* number) {
  const bool is_object = is_one_object(plan);
  const std::size_t number_size = number ? detail::number_size(number->letter) : 0;
  std::uint64_t count = number ? plan.size / number_size : 0;
  if (count == 0) StringRef(plan.element).consumeInteger(10, count);

  std::string text = is_object ? "one object" : "an array";
  if (number && is_object) text = count == 1 ? "one number" : formatted("{0} numbers", count);
  if (number && !is_object && count > 1) text += formatted(" with {0} numbers in each element", count);
  if (!number && plan.size != 0)
    text += formatted(is_object ? " of {0} bytes" : " with {0} bytes in each element", plan.size);
  if (!number && !plan.element.empty()) text += formatted(", laid out as '{0}'", plan.element);
  if (plan.alignment > std::max<std::size_t>(number_size, 1))
    text += formatted(", aligned to {0} bytes", plan.alignment);
  return text;
}

void check_memory(const capture& plan) {
  if (plan.name.empty() && plan.kind == capture_kind::object)
    throw refusal("it needs its lambda's own bytes, as when it indexes an array that it captures by value; capture "
                  "that by reference");
  if (plan.name.empty())
    throw refusal("it uses memory that has no name, as a library's algorithms and other kernels in system headers do");
  if (is_compilers_own(plan)) throw refusal(formatted("it needs the host's copy of the constant '{0}'", plan.name));
  if (plan.kind == capture_kind::object && plan.accessed && plan.layout != detail::none)
    throw refusal(
        formatted("it uses the bytes of '{0}', an object that holds pointers; capture its parts by themselves, "
                  "and spans by value",
                  plan.name));
}

std::string load_of(std::size_t size) {
  return size == 1   ? "ferry_load_uchar"
         : size == 2 ? "ferry_load_ushort"
         : size == 4 ? "ferry_load_uint"
                     : "ferry_load_ulong";
}

} // namespace

capture_arguments::capture_arguments(const detail::form& code) : code_(code) {
  for (const parameter& p : code.parameters)
    if (p.kind == parameter_kind::address || p.kind == parameter_kind::offset)
      add_pointer(p.index, p.name);
    else if (p.kind == parameter_kind::value && needs_whole_holder(p))
      add_pointer(p.index, "");
  for (const parameter& p : code.parameters)
    if (p.kind == parameter_kind::value && !is_read_from_holder(p)) add_value(p);
}

/// The offsets that lead from the closure to a place. Globals come after all of the closure.
std::vector<std::int64_t> capture_arguments::path_to(std::int32_t holder, std::int64_t offset) const {
  std::vector<std::int64_t> path{offset};
  for (; holder != detail::none; holder = code_.captures.at(holder).parent) {
    const capture& plan = code_.captures.at(holder);
    if (plan.parent >= holder) throw refusal("its description is damaged");
    const bool is_global = plan.parent == detail::none && holder != 0;
    if (is_global) path.insert(path.begin(), holder);
    path.insert(path.begin(), is_global ? std::numeric_limits<std::int64_t>::max() : plan.offset);
  }
  return path;
}

capture_arguments::key capture_arguments::add_size(std::int32_t holder, std::int64_t offset, const std::string& range) {
  const key which{holder, range + ".size()", 0};
  const argument size{std::get<1>(which), "the number of elements of " + range, argument::passing::value,
                      number_type_of(size_letter)};
  slots_.try_emplace(which, slot{size, path_to(holder, offset)});
  return which;
}

/// `pointer_name` is as in `parameter::name`.
void capture_arguments::add_pointer(std::int32_t index, const std::string& pointer_name) {
  const capture& plan = code_.captures.at(index);
  if (pointers_.contains(index)) return;
  check_memory(plan);
  if (plan.kind == capture_kind::local) {
    locals_[index] = add_size(plan.parent, plan.offset, plan.name);
    return;
  }

  std::string source = plan.name;
  std::optional<key> size;
  if (plan.kind == capture_kind::range) {
    if (pointer_name.empty())
      throw refusal(formatted("it uses a pointer in '{0}' that is neither its data() nor its end()", plan.name));
    const std::string started = range_before(pointer_name, "data()"), ended = range_before(pointer_name, "end()");
    source = !started.empty() ? started : !ended.empty() ? ended : pointer_name;
    if (!ended.empty()) size = add_size(plan.parent, plan.offset, ended);
  }
  const key start{plan.parent, source, plan.kind == capture_kind::range ? plan.range_offset : plan.offset};
  pointers_[index] = {start, size};

  const number_type* number = only_number_type(plan);
  const bool is_object = is_one_object(plan) && (!number || is_one_number(plan));
  const argument fresh{source, describe_memory(plan, number),
                       is_object ? argument::passing::object : argument::passing::array, number};
  slot& own = slots_.try_emplace(start, slot{fresh, path_to(index, 0)}).first->second;
  own.given.written |= plan.written;
  own.accessors += plan.accessed;
  overlaps_itself |= own.given.written && own.accessors > 1;

  // A form that allows overlap reads a number from memory, where any other gets its value.
  const auto is_its_address = [&](const parameter& p) { return p.kind == parameter_kind::address && p.index == index; };
  // A narrow atomic reads the bytes around it too.
  const bool may_be_widened = code_.has_atomics && plan.size < sizeof(std::uint32_t);
  if (is_one_number(plan) && !plan.written && !may_be_widened && llvm::none_of(code_.parameters, is_its_address))
    own.given = {source, "a value", argument::passing::value, number};
}

/// An element of an array is no argument of its own, and nor are bytes that are not one named number.
bool capture_arguments::needs_whole_holder(const parameter& p) const {
  const capture& holder = code_.captures.at(p.index);
  if (holder.name.empty() || holder.layout != detail::none || may_be_null(holder)) return false;
  const bool is_unnamed_part = p.name == holder.name && p.size != holder.size;
  return StringRef(p.name).substr(holder.name.size()).contains('[') || is_unnamed_part ||
         detail::number_size(p.type) != p.size;
}

bool capture_arguments::is_read_from_holder(const parameter& p) const {
  const capture& holder = code_.captures.at(p.index);
  return pointers_.contains(p.index) && holder.layout == detail::none && !may_be_null(holder);
}

void capture_arguments::add_value(const parameter& p) {
  if (p.name.empty())
    throw refusal(
        "it reads a value that has no name, such as a private member of a library's type or of its algorithm");
  if (!number_type_of(p.type) || detail::number_size(p.type) != p.size)
    throw refusal(formatted("it reads the bytes at '{0}' as something other than one number; capture their object by "
                            "reference, or its members by themselves",
                            p.name));
  if (const std::string range = range_before(p.name, "size()"); !range.empty()) {
    scalars_[&p] = add_size(p.index, p.offset, range);
    return;
  }
  const key which{p.index, "", p.offset};
  slots_[which] = {{p.name, "a value", argument::passing::value, number_type_of(p.type)}, path_to(p.index, p.offset)};
  scalars_[&p] = which;
}

std::vector<argument> capture_arguments::name_all(name_pool& names) {
  std::vector<slot*> sorted;
  sorted.reserve(slots_.size());
  for (auto& [which, one] : slots_) sorted.push_back(&one);
  std::ranges::sort(sorted, {}, [](const slot* one) { return std::pair(!one->given.is_pointer(), one->order); });

  std::vector<argument> all;
  for (slot* one : sorted) {
    StringRef wish = one->given.source;
    wish.consume_front("this->");
    // A global's name has its namespaces.
    if (wish.contains("::")) wish = wish.rsplit("::").second;
    one->given.name = names.take(wish);
    all.push_back(one->given);
    if (one->given.is_pointer()) all.back().meaning += one->given.written ? "; written" : "; only read";
  }
  return all;
}

std::string capture_arguments::address_of(std::int32_t index) const {
  const pointer& own = pointers_.at(index);
  const argument& start = at(own.start);
  const std::string address = formatted("(uint8_t*){0}{1}", start.is_pointer() ? "" : "&", start.name);
  return own.size ? formatted("({0} + {1} * {2})", address, at(*own.size).name, code_.captures[index].size) : address;
}

/// Where a `local<T>` starts that follows all those before capture `end`.
std::string capture_arguments::local_offset(std::size_t end) const {
  std::uint64_t alignment = shared_alignment;
  for (const auto& [index, size] : locals_)
    alignment = std::max<std::uint64_t>(alignment, code_.captures[index].alignment);
  std::vector<std::string> terms;
  for (const auto& [index, size] : locals_)
    if (static_cast<std::size_t>(index) < end)
      terms.push_back(formatted("({0} * {1} + {2}) / {3} * {3}", at(size).name, code_.captures[index].size,
                                alignment - 1, alignment));
  // The kernel itself aligns the start.
  if (end == code_.captures.size() && alignment > shared_alignment) terms.push_back(std::to_string(alignment));
  return terms.empty() ? "0" : llvm::join(terms, " + ");
}

std::string capture_arguments::local_bytes() const { return local_offset(code_.captures.size()); }

std::vector<std::string> capture_arguments::local_sizes() const {
  std::vector<std::string> names;
  names.reserve(locals_.size());
  for (const auto& [index, size] : locals_) names.push_back(at(size).name);
  return names;
}

std::string capture_arguments::value_of(const parameter& p) const {
  if (p.kind == parameter_kind::memory) return address_of(p.index);
  if (p.kind == parameter_kind::address) return "(uintptr_t)" + address_of(p.index);
  if (p.kind == parameter_kind::offset) return locals_.contains(p.index) ? local_offset(p.index) : "0";
  if (is_read_from_holder(p)) return formatted("{0}({1} + {2})", load_of(p.size), address_of(p.index), p.offset);
  const std::string& name = at(scalars_.at(&p)).name;
  return formatted(p.type == 'f'   ? "ferry_as_uint({0})"
                   : p.type == 'd' ? "ferry_as_ulong({0})"
                                   : "(uint64_t){0}",
                   name);
}

} // namespace ferry::tools
