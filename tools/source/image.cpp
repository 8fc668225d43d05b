#include "source/image.hpp"

#include "source/request.hpp"
#include "source/text.hpp"

#include <llvm/Support/Regex.h>

namespace ferry::tools {

namespace {

using llvm::StringRef;

/// Takes the text before `end` off `rest`, and `end` too.
StringRef take_until(StringRef& rest, StringRef end) {
  const auto [before, after] = rest.split(end);
  rest = after;
  return before;
}

image::variable parse_variable(StringRef text) {
  const auto [type, name] = text.trim().rsplit(' ');
  return {type.str(), name.str()};
}

std::optional<image::array> parse_array(StringRef text) {
  static const llvm::Regex pattern(R"(^__([a-z]+) uchar (v[0-9a-z_]+)\[([0-9]+)\] __attribute__\(\(aligned\(([0-9]+))");
  llvm::SmallVector<StringRef> parts;
  if (!text.contains('[') || !pattern.match(text, &parts)) return {};
  image::array array{.name = parts[2].str(), .is_local = parts[1] == "local"};
  if (parts[3].getAsInteger(10, array.size) || parts[4].getAsInteger(10, array.alignment)) return {};
  return array;
}

bool is_declaration(StringRef code) {
  constexpr StringRef starts[] = {"__private", "__global", "__constant", "__local", "bool",  "uchar",
                                  "ushort",    "uint",     "ulong",      "float",   "double"};
  return llvm::is_contained(starts, code.split(' ').first);
}

void parse_line(StringRef text, image::function& into) {
  const auto [code, note] = text.ltrim(' ').split(" // ");
  const std::size_t indent = text.size() - text.ltrim(' ').size();
  if (code.starts_with("if (FERRY_ALONE &&")) return;
  if (!is_declaration(code)) return into.lines.push_back({indent, code.str(), note.str()});
  if (const std::optional<image::array> array = parse_array(code)) return into.arrays.push_back(*array);

  const auto [declared, first_value] = code.drop_back().split(" = ");
  into.variables.push_back(parse_variable(declared));
  if (!first_value.empty())
    into.lines.push_back(
        {indent, formatted("{0} = {1};", into.variables.back().name, first_value.split(" + ").first), ""});
}

/// `rest` starts at the type of the result.
image::function parse_function(StringRef& rest) {
  const image::variable head = parse_variable(take_until(rest, "("));
  image::function function{head.type, head.name};
  for (StringRef list = take_until(rest, ") {\n"); !list.empty() && list != "void";)
    function.parameters.push_back(parse_variable(take_until(list, ",")));
  for (StringRef body = take_until(rest, "\n}\n"); !body.empty();)
    if (body.starts_with("#if defined(FERRY_"))
      take_until(body, "#endif\n");
    else
      parse_line(take_until(body, "\n"), function);
  return function;
}

image::array parse_table(StringRef& rest) {
  std::optional<image::array> table = parse_array(take_until(rest, " = {"));
  const StringRef contents = take_until(rest, "};\n");
  if (!table || contents.find_first_not_of("0123456789, \n") != StringRef::npos)
    throw refusal("a table in its code is damaged");
  table->contents = contents.str();
  return *table;
}

} // namespace

image image::parse(StringRef opencl_c) {
  image parts;
  for (StringRef rest = opencl_c; !rest.empty();)
    if (rest.starts_with("__constant uchar "))
      parts.tables.push_back(parse_table(rest));
    else if (rest.consume_front("static __attribute__((noinline)) "))
      parts.kept.push_back(parse_function(rest));
    else if (rest.consume_front("__kernel "))
      parts.entry = parse_function(rest);
    else
      take_until(rest, "\n");
  if (parts.entry.name != detail::entry_point_name) throw refusal("its code has no entry point");
  return parts;
}

} // namespace ferry::tools
