// Only words that are known here get through, so what the emitter learns later is refused until it is added.
#include "source/body.hpp"

#include "source/helpers.hpp"
#include "source/image.hpp"
#include "source/state.hpp"

#include <llvm/Support/Regex.h>

namespace ferry::tools {

namespace {

using llvm::StringRef;
using match_parts = llvm::SmallVector<StringRef, 6>;

/// More private memory than this does not go on the stack of a C program's thread.
constexpr std::uint64_t largest_stack = 64 << 10;

[[noreturn]] void refuse_word(StringRef word) {
  throw refusal(formatted("it uses '{0}', which has no equal there", word));
}

bool is_numbered(StringRef word, StringRef prefix) {
  return word.consume_front(prefix) && !word.empty() && llvm::isDigit(word.front());
}

/// A word, a number such as `0x1.8p-3f`, or a part of a vector such as `v0.s3`.
StringRef first_token(StringRef code) {
  std::size_t end = 0;
  const auto is_exponents_sign = [&] { return end > 0 && code[end - 1] == 'p' && llvm::isDigit(code.front()); };
  while (end < code.size() &&
         (is_in_word(code[end]) || code[end] == '.' || ((code[end] == '-' || code[end] == '+') && is_exponents_sign())))
    ++end;
  return code.take_front(end);
}

/// Splits at the first space outside all brackets.
std::pair<StringRef, StringRef> split_operand(StringRef code) {
  int depth = 0;
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (code[at] == '(') ++depth;
    if (code[at] == ')') --depth;
    if (code[at] == ' ' && depth == 0) return {code.take_front(at), code.drop_front(at + 1)};
  }
  return {code, ""};
}

class function_writer {
public:
  function_writer(const entry_point& entry, const image::function& function, bool is_entry);

  /// For the entry point of a C file, also the type of its state.
  std::string write();

  bool has_state = false;
  std::uint64_t shared_bytes = 0;

private:
  std::string token(StringRef word, StringRef type) const;
  std::string respell(StringRef code, StringRef type = "") const;
  std::optional<std::string> place_of_item(StringRef code) const;
  std::optional<std::string> access(StringRef place, StringRef stored) const;
  std::optional<std::string> arithmetic(StringRef code, StringRef type) const;
  std::string expression(StringRef code, StringRef type) const;
  std::string statement(const image::line& line);
  std::string barrier();
  std::vector<std::string> parameters() const;
  std::string declare_array(const image::array& array);
  std::string declarations();
  std::string state_type() const;
  std::string resumption() const;
  bool has_items_in_c() const { return !is_cuda_ && is_entry_ && entry_.kind() == detail::launch_kind::items; }

  const entry_point& entry_;
  const image::function& function_;
  const bool is_entry_, is_cuda_;
  std::map<StringRef, StringRef> types_;
  std::set<StringRef> read_; ///< The variables whose values are used.
  std::set<std::string> state_;
  unsigned barriers_ = 0;
};

function_writer::function_writer(const entry_point& entry, const image::function& function, bool is_entry)
    : entry_(entry), function_(function), is_entry_(is_entry), is_cuda_(entry.is_cuda) {
  for (const image::variable& one : function.variables) types_[one.name] = one.type;
  for (const image::line& line : function.lines) {
    const auto [target, value] = StringRef(line.code).split(" = ");
    for (const StringRef word : words_of(types_.contains(target) ? value : line.code)) read_.insert(word);
  }
  const bool has_barriers = llvm::any_of(function.lines, std::mem_fn(&image::line::is_barrier));
  has_state = is_entry && !is_cuda_ && (has_barriers || entry.code.private_bytes > largest_stack);
  if (has_state) state_ = find_state(function);
}

/// `type` is that of the statement's result.
std::string function_writer::token(StringRef word, StringRef type) const {
  constexpr StringRef kept_words[] = {"break", "const", "continue", "else",   "false",
                                      "for",   "goto",  "if",       "return", "void"};
  if (llvm::isDigit(word.front())) return word.str() + (word.ends_with("ul") ? "l" : "");
  if (state_.contains(word.str())) return "ferry_item->" + word.str();
  if (is_numbered(word, "v") && word.contains('.'))
    return formatted("{0}_{1}", word.split('.').first, word.split('.').second);
  if (is_numbered(word, "v") || is_numbered(word, "block") || is_numbered(word, "again")) return word.str();
  if (llvm::is_contained(kept_words, word)) return word.str();
  if (word == "__constant") return "const";
  if (word == "FERRY_HIDDEN") return "";
  if (word == "restrict") return is_cuda_ ? "__restrict__" : "restrict";
  if (word == "ferry_memory") return "uint8_t";
  if (const StringRef number = c_number_type(word); !number.empty()) return number.str();
  if (std::uint64_t number = 0; word.consume_front("FERRY_CONSTANT_") && !word.getAsInteger(10, number))
    return formatted("{0:x}ull",
                     is_cuda_ && number == detail::has_warps_constant ? 1 : detail::default_of_constant(number));
  std::string callee = helper_for(word, type, is_cuda_);
  if (callee.empty()) refuse_word(word);
  return callee;
}

std::string function_writer::respell(StringRef code, StringRef type) const {
  std::string text;
  while (!code.empty()) {
    if (code.consume_front("__global ") || code.consume_front("__local ") || code.consume_front("__private ")) continue;
    const StringRef word = first_token(code);
    text += word.empty() ? code.take_front().str() : token(word, type);
    code = code.drop_front(std::max<std::size_t>(word.size(), 1));
  }
  return text;
}

/// For a call that gives an id or a size.
std::optional<std::string> function_writer::place_of_item(StringRef code) const {
  if (code.starts_with("ferry_device_sub_group_id(") && has_items_in_c())
    return "(ferry_id[2] * ferry_shape[1] + ferry_id[1]) * ferry_shape[0] + ferry_id[0]";
  if (code.starts_with("ferry_device_sub_group_id(") && !is_cuda_ && entry_.kind() != detail::launch_kind::items)
    return "0";
  static const llvm::Regex pattern(R"(^get_([a-z_]+)\(FERRY_AXIS\(([012])u\)\)$)");
  match_parts parts;
  if (!code.starts_with("get_") || !pattern.match(code, &parts)) return {};

  struct spelling {
    const char *cuda, *c_with_items, *c;
  };
  static const std::map<StringRef, spelling> spellings = {
      {"global_id", {"blockIdx.@ * blockDim.@ + threadIdx.@", "ferry_id[@]", "0"}},
      {"local_id", {"threadIdx.@", "ferry_id[@]", "0"}},
      {"local_size", {"blockDim.@", "ferry_shape[@]", "1"}},
      {"group_id", {"blockIdx.@", "0", "0"}},
      {"num_groups", {"gridDim.@", "1", "1"}}};
  const auto found = spellings.find(parts[1]);
  if (found == spellings.end() || !is_entry_) return {};
  std::string text = is_cuda_ ? found->second.cuda : has_items_in_c() ? found->second.c_with_items : found->second.c;
  const char digit = parts[2].front();
  std::ranges::replace(text, '@', is_cuda_ ? axis_letters[digit - '0'] : digit);
  return text;
}

/// A load, or a store if there is a value.
std::optional<std::string> function_writer::access(StringRef place, StringRef stored) const {
  static const llvm::Regex pattern(R"(^\*\((volatile )?__[a-z]+ any([0-9]*)_([a-z]+)\*\)(.+)$)");
  match_parts parts;
  if (!place.starts_with("*(") || !pattern.match(place, &parts)) return {};
  const StringRef alignment = parts[2], type = parts[3];
  const std::string pointer = respell(parts[4]), value = respell(stored);
  // In C, no other item runs meanwhile.
  if (is_cuda_ && !parts[1].empty())
    return formatted("*(volatile {0}*){1}{2}", respell(type), pointer, stored.empty() ? "" : " = " + value);
  const std::string operation =
      (stored.empty() ? "load" : "store") + (is_cuda_ && !alignment.empty() ? "_" + alignment.str() : "");
  return formatted("{0}({1}{2})", token(operation, type), pointer, stored.empty() ? "" : ", " + value);
}

/// For the operators that mean something else than in OpenCL C.
std::optional<std::string> function_writer::arithmetic(StringRef code, StringRef type) const {
  const auto [left, rest] = split_operand(code);
  const auto [sign, right] = rest.split(' ');
  // nvcc would fuse a plain product with the next sum.
  if (sign == "*" && is_cuda_ && (type == "float" || type == "double"))
    return formatted("__{0}mul_rn({1}, {2})", type.take_front(), respell(left), respell(right));
  const bool is_by_literal = !right.contains('v') && !right.contains("FERRY_CONSTANT_");
  // A shift that is too long may be worked out and then not used. C does not allow even that.
  if ((sign == "<<" || sign == ">>") && !is_by_literal && type != "bool")
    return formatted("{0} {1} ({2} & {3})", respell(left), sign, respell(right), type == "ulong" ? 63 : 31);
  return {};
}

std::string function_writer::expression(StringRef code, StringRef type) const {
  if (std::optional<std::string> text = place_of_item(code)) return *text;
  if (std::optional<std::string> text = access(code, "")) return *text;
  if (std::optional<std::string> text = arithmetic(code, type)) return *text;
  return respell(code, type);
}

std::string function_writer::barrier() {
  if (is_cuda_) return "__syncthreads();";
  if (!is_entry_) throw refusal("it has a barrier in a function that was not inlined");
  return formatted("ferry_item->resume = {0}; return; resume{0}:;", ++barriers_);
}

std::string function_writer::statement(const image::line& line) {
  if (line.is_barrier()) return barrier();
  const auto [target, assigned] = StringRef(line.code).split(" = ");
  if (assigned.empty()) return respell(line.code);
  const StringRef value = assigned.drop_back();
  if (std::optional<std::string> store = access(target, value)) return *store + ";";
  const auto type = types_.find(target);
  if (type == types_.end()) refuse_word(target);
  const std::string result = expression(value, type->second);
  return read_.contains(target) ? formatted("{0} = {1};", respell(target), result) : formatted("(void)({0});", result);
}

std::vector<std::string> function_writer::parameters() const {
  std::vector<std::string> all;
  if (has_state) all.emplace_back("struct ferry_state* ferry_item");
  if (shared_bytes != 0) all.emplace_back("uint8_t* ferry_shared");
  if (has_items_in_c()) all.insert(all.end(), {"const uint32_t* ferry_id", "const uint32_t* ferry_shape"});
  // The vectors of scalars come apart, and lose their padding.
  const auto is_scalar = [](const detail::parameter& p) { return detail::is_scalar(p.kind); };
  std::size_t scalars = is_entry_ ? llvm::count_if(entry_.code.parameters, is_scalar) : 0;
  for (const image::variable& one : function_.parameters) {
    if (scalars == 0) all.push_back(respell(one.type + " " + one.name));
    for (std::size_t i = 0; i < detail::scalars_in_argument && scalars != 0; ++i, --scalars)
      all.push_back(formatted("uint64_t {0}_s{1}", one.name, i));
  }
  return all;
}

std::string function_writer::declare_array(const image::array& array) {
  if (is_cuda_)
    return formatted("  {0}__align__({1}) uint8_t {2}[{3}];\n", array.is_local ? "__shared__ " : "", array.alignment,
                     array.name, array.size);
  if (!array.is_local) return formatted("  uint8_t {0}[{1}];\n", array.name, array.size);
  const std::uint64_t offset = std::exchange(shared_bytes, llvm::alignTo(shared_bytes + array.size, shared_alignment));
  return formatted("  uint8_t* const {0} = ferry_shared + {1};\n", array.name, offset);
}

/// Each variable gets a value, since a compiler cannot always tell that it is set before its use.
std::string function_writer::declarations() {
  std::string text;
  for (const image::array& one : function_.arrays)
    if (!state_.contains(one.name)) text += declare_array(one);
  std::map<std::string, std::vector<std::string>> by_type;
  for (const image::variable& one : function_.variables) {
    if (state_.contains(one.name) || !read_.contains(one.name)) continue;
    const std::string type = respell(one.type);
    const bool is_pointer = type.ends_with('*');
    by_type[StringRef(type).rtrim('*').str()].push_back((is_pointer ? "*" : "") + one.name + " = 0");
  }
  for (const auto& [type, names] : by_type) text += wrap("  " + type + " ", "      ", names, ",") + ";\n";
  return text;
}

std::string function_writer::state_type() const {
  std::string text = "// What an item keeps between its calls.\nstruct ferry_state {\n  int resume;\n";
  for (const image::variable& one : function_.variables)
    if (state_.contains(one.name)) text += formatted("  {0} {1};\n", respell(one.type), one.name);
  for (const image::array& one : function_.arrays)
    if (state_.contains(one.name)) text += formatted("  uint8_t {0}[{1}];\n", one.name, one.size);
  return text + "};\n\n";
}

std::string function_writer::resumption() const {
  std::string text = "  const int ferry_resume = ferry_item->resume;\n  ferry_item->resume = -1;\n"
                     "  switch (ferry_resume) {\n";
  for (unsigned number = 1; number <= barriers_; ++number) text += formatted("  case {0}: goto resume{0};\n", number);
  return text + "  default: break;\n  }\n";
}

std::string function_writer::write() {
  std::string statements;
  for (const image::line& line : function_.lines)
    statements += std::string(line.indent, ' ') + statement(line) +
                  (line.note.empty() ? "" : " // " + as_comment(line.note)) + "\n";
  std::string body = declarations();
  body += (has_state ? resumption() : "") + statements;

  const std::vector<std::string> given = parameters();
  const std::vector<StringRef> used = words_of(body);
  std::string unused;
  for (const std::string& one : given)
    if (const StringRef name = words_of(one).back(); !llvm::is_contained(used, name))
      unused += formatted("  (void){0};\n", name);

  const StringRef manner = !is_cuda_ ? "" : is_entry_ ? "__device__ __forceinline__ " : "__device__ __noinline__ ";
  const std::string head =
      formatted("static {0}{1} {2}", manner, respell(function_.result), is_entry_ ? "ferry_body" : function_.name);
  return (has_state ? state_type() : "") + call_of(head, given.empty() ? std::vector<std::string>{"void"} : given) +
         " {\n" + unused + body + "}\n\n";
}

std::string define_table(const image::array& table, bool is_cuda) {
  const std::string manner = is_cuda ? formatted("__device__ __align__({0}) ", table.alignment) : "";
  return formatted("static {0}const uint8_t {1}[{2}] = {{{3}};\n\n", manner, table.name, table.size, table.contents);
}

} // namespace

kernel_body translate_body(const entry_point& entry) {
  const image parts = image::parse(entry.code.opencl_c);
  std::string text;
  for (const image::array& table : parts.tables) text += define_table(table, entry.is_cuda);
  for (const image::function& function : parts.kept) text += function_writer(entry, function, false).write();
  function_writer writer(entry, parts.entry, true);
  text += writer.write();
  return {text, writer.has_state, writer.shared_bytes};
}

} // namespace ferry::tools
