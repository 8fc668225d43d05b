#include "source/entry_point.hpp"

#include "source/captures.hpp"

#include <llvm/Support/Path.h>

#include <charconv>
#include <cmath>

namespace ferry::tools {

namespace {

using detail::launch_kind;
using detail::parameter_kind;
using llvm::StringRef;

/// The most threads in a block of CUDA's, and in an ordinary one.
constexpr std::uint64_t largest_block = 1024, usual_block = 256;

std::uint64_t items_in(const group_sides& shape) { return shape[0] * shape[1] * shape[2]; }

void check_kind(const detail::descriptor& kernel) {
  if (kernel.is_cuda) throw refusal("it is a __global__ function; only Ferry's own launches can be written");
  if (kernel.kind >= static_cast<std::uint8_t>(launch_kind::persistent))
    throw refusal("it is a persistent kernel, whose groups Ferry's runtime must discover");
  if (kernel.needs_one_group) throw refusal("it moves a pointer that it captures");
  if (kernel.dimensions < 1 || kernel.dimensions > 3) throw refusal("its description is damaged");
}

/// What a parameter needs of Ferry's runtime, in words; null if nothing.
const char* service_behind(parameter_kind kind) {
  switch (kind) {
  case parameter_kind::output: return "it calls printf";
  case parameter_kind::heap:
  case parameter_kind::heap_value: return "it allocates memory, as new, malloc and a throw that may be caught do";
  case parameter_kind::address_table:
  case parameter_kind::address_slot: return "it follows pointers that are stored in memory; index flat arrays instead";
  case parameter_kind::symbol: return "it uses the addresses of functions, as virtual calls and function pointers do";
  case parameter_kind::spill: return "it captures more values than one call of a kernel can pass; put them in an array";
  default: return nullptr;
  }
}

void check_services(const detail::form& code) {
  // From the last on, so that a pointer's kind speaks before the scalars that go with it.
  for (const detail::parameter& p : llvm::reverse(code.parameters))
    if (const char* service = service_behind(p.kind)) throw refusal(service);
}

/// C runs group scope with one item, and CUDA in the size that Ferry has chosen, unless the request names another.
bool has_right_group(const detail::form& code, const source_request& request) {
  if (code.group_size == 0) return true;
  if (!request.is_cuda()) return code.group_size == 1;
  return request.group ? code.group_size == items_in(*request.group) : code.group_size > 1;
}

const detail::form& choose_form(const detail::descriptor& kernel, const source_request& request) {
  for (const detail::form& code : kernel.forms) {
    const bool is_special =
        code.checked || code.indices_per_item > 1 || code.on_failure == detail::group_failure::items_end;
    if (is_special || !has_right_group(code, request)) continue;
    check_services(code);
    if (!code.distinct || (!request.allows_overlap && !capture_arguments(code).overlaps_itself)) return code;
  }
  throw refusal("it has no form for this request");
}

std::string choose_name(const detail::descriptor& kernel, const source_request& request, name_pool& names) {
  const auto [file, line] = StringRef(kernel.location).split(" via ").first.rsplit(':');
  if (request.name.empty()) return names.take(formatted("{0}_{1}", llvm::sys::path::stem(file), line));
  if (const std::string legal = names.take(request.name); legal != request.name)
    throw error(formatted("--name '{0}' is reserved, or is no name in one of C, C++ and Fortran; '{1}' would do",
                          request.name, legal));
  return request.name;
}

/// Adds an argument for each axis, in the order of an extent.
per_axis add_sizes(const std::string& stem, const std::string& meaning, std::size_t dimensions, name_pool& names,
                   std::vector<argument>& arguments) {
  per_axis sizes{"1", "1", "1"};
  for (std::size_t axis = dimensions; axis-- != 0;) {
    const char letter = axis_letters[axis];
    sizes[axis] = names.take(dimensions == 1 ? stem : stem + "_" + letter);
    arguments.push_back({.source = "",
                         .meaning = dimensions == 1 ? meaning : meaning + " along " + letter,
                         .number = number_type_of(size_letter),
                         .name = sizes[axis]});
  }
  return sizes;
}

/// As in a launch, the sides that the kernel lacks count towards its last one.
group_sides fold_group(group_sides shape, std::size_t dimensions) {
  for (std::size_t axis = 2; axis >= dimensions; --axis) shape[axis - 1] *= std::exchange(shape[axis], 1);
  return shape;
}

/// For a kernel that cannot tell, or whose form says.
group_sides choose_block(const entry_point& entry, const source_request& request) {
  if (!entry.is_cuda) return {1, 1, 1};
  if (entry.code.group_size != 0) return {entry.code.group_size, 1, 1};
  const std::size_t dimensions = entry.kind() == launch_kind::flat ? entry.kernel.dimensions : 1;
  constexpr std::uint64_t warp = detail::warp_size;
  return fold_group(request.group.value_or(group_sides{warp, usual_block / warp, 1}), dimensions);
}

void add_launch_arguments(entry_point& entry, const source_request& request, name_pool& names) {
  const std::size_t dimensions = entry.kernel.dimensions;
  if (entry.is_cuda && request.group && items_in(*request.group) > largest_block)
    throw refusal(
        formatted("a group of {0} items is more than the {1} of a block", items_in(*request.group), largest_block));
  entry.size = entry.kind() == launch_kind::flat
                   ? add_sizes("size", "the number of indices", dimensions, names, entry.arguments)
                   : add_sizes("groups", "the number of groups", dimensions, names, entry.arguments);
  if (entry.kind() == launch_kind::items && !request.group) {
    entry.shape = add_sizes("group_size", "the items in a group", dimensions, names, entry.arguments);
    return;
  }
  const group_sides shape =
      entry.kind() == launch_kind::items ? fold_group(*request.group, dimensions) : choose_block(entry, request);
  for (std::size_t axis = 0; axis < 3; ++axis) entry.shape[axis] = std::to_string(shape[axis]);
}

/// Empty if the text is no such number.
template <class Number> std::optional<Number> read_number(const std::string& text) {
  Number number{};
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (problem != std::errc{} || end != text.data() + text.size()) return {};
  return number;
}

/// Empty if the text is no value of the type.
std::string literal_of(const std::string& text, char letter) {
  if (letter == 'f' || letter == 'd') {
    const std::optional<double> number =
        letter == 'f' ? std::optional<double>(read_number<float>(text)) : read_number<double>(text);
    if (!number || !std::isfinite(*number)) return "";
    return text + (text.find_first_of(".eE") == std::string::npos ? ".0" : "") + (letter == 'f' ? "f" : "");
  }
  const unsigned bits = letter == size_letter ? 64 : 8 * detail::number_size(letter);
  if (letter == size_letter || llvm::isUpper(letter)) {
    const std::optional<std::uint64_t> number = read_number<std::uint64_t>(text);
    return number && llvm::isUIntN(bits, *number) ? formatted("{0}u", *number) : "";
  }
  const std::optional<std::int64_t> number = read_number<std::int64_t>(text);
  if (!number || !llvm::isIntN(bits, *number)) return "";
  return *number == llvm::minIntN(64) ? "INT64_MIN" : std::to_string(*number);
}

void set_constant(argument& one, const std::string& text) {
  one.constant = literal_of(text, one.number->letter);
  if (one.constant.empty()) throw error(formatted("'{0}' is no value for {1}", text, one.declaration()));
}

void set_constants(entry_point& entry, const source_request& request) {
  std::map<std::string, argument*> scalars;
  for (argument& one : entry.arguments)
    if (!one.is_pointer()) scalars[one.name] = &one;
  // A trace cannot tell two values of one name apart.
  for (const auto& [name, one] : scalars) {
    const auto is_namesake = [&](const argument& other) { return other.source == one->source; };
    if (request.marked.contains(one->source) && llvm::count_if(entry.arguments, is_namesake) == 1)
      set_constant(*one, request.marked.at(one->source));
  }
  for (const auto& [name, text] : request.constants) {
    if (!scalars.contains(name))
      throw error(formatted("--set names '{0}', but the scalars are: {1}", name,
                            llvm::join(llvm::make_first_range(scalars), ", ")));
    set_constant(*scalars[name], text);
  }
}

std::string launch_value(const entry_point& entry, std::int32_t slot) {
  // C runs only indices that are in the launch, and CUDA's last block may have others.
  if (slot == detail::launch_untested) return entry.is_cuda ? "0" : "UINT64_MAX";
  if (slot < 0 || slot > detail::launch_untested) throw refusal("its description is damaged");
  if (slot >= detail::launch_total) return entry.size[slot - detail::launch_total];
  return slot < entry.kernel.dimensions ? formatted("ferry_{0}", axis_letters[slot]) : "0";
}

std::string parameter_value(const entry_point& entry, const capture_arguments& captures, const detail::parameter& p) {
  switch (p.kind) {
  case parameter_kind::launch_value: return launch_value(entry, p.index);
  case parameter_kind::kernel_id:
  case parameter_kind::failure_offset:
  case parameter_kind::zero: return "0";
  case parameter_kind::local_memory: return "ferry_local";
  case parameter_kind::scratch: return "ferry_scratch";
  case parameter_kind::failure: return "(uint8_t*)ferry_failure";
  default: return captures.value_of(p);
  }
}

} // namespace

const number_type* number_type_of(char letter) {
  static constexpr number_type all[] = {{'b', "int8_t", "integer(c_int8_t)"},
                                        {'B', "uint8_t", "integer(c_int8_t)"},
                                        {'h', "int16_t", "integer(c_int16_t)"},
                                        {'H', "uint16_t", "integer(c_int16_t)"},
                                        {'i', "int32_t", "integer(c_int32_t)"},
                                        {'I', "uint32_t", "integer(c_int32_t)"},
                                        {'q', "int64_t", "integer(c_int64_t)"},
                                        {'Q', "uint64_t", "integer(c_int64_t)"},
                                        {'f', "float", "real(c_float)"},
                                        {'d', "double", "real(c_double)"},
                                        {size_letter, "size_t", "integer(c_size_t)"}};
  const number_type* found = std::ranges::find(all, letter, &number_type::letter);
  return found == std::end(all) ? nullptr : found;
}

std::string argument::declaration(const std::string& qualifier) const {
  if (!is_pointer()) return formatted("{0} {1}", number->in_c, name);
  return formatted("{0}{1}* {2}{3}", written ? "" : "const ", number ? number->in_c : "void", qualifier, name);
}

std::vector<argument> entry_point::parameters() const {
  std::vector<argument> given = arguments;
  std::erase_if(given, [](const argument& one) { return !one.constant.empty(); });
  return given;
}

std::string entry_point::constants() const {
  std::string text;
  for (const argument& one : arguments)
    if (!one.constant.empty())
      text += formatted("  const {0} = {1};\n  (void){2};\n", one.declaration(), one.constant, one.name);
  return text;
}

entry_point make_entry_point(const detail::descriptor& kernel, const source_request& request) {
  check_kind(kernel);
  entry_point entry{kernel, choose_form(kernel, request), request.is_cuda()};
  capture_arguments captures(entry.code);

  // The user's names come first in choosing, and the sizes first in the list.
  name_pool names;
  entry.name = choose_name(kernel, request, names);
  const std::vector<argument> captured = captures.name_all(names);
  add_launch_arguments(entry, request, names);
  llvm::append_range(entry.arguments, captured);
  set_constants(entry, request);

  for (const detail::parameter& p : entry.code.parameters) entry.values.push_back(parameter_value(entry, captures, p));
  entry.local_bytes = captures.local_bytes();
  entry.local_sizes = captures.local_sizes();
  return entry;
}

} // namespace ferry::tools
