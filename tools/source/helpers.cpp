#include "source/helpers.hpp"

#include "source/text.hpp"

#include <llvm/ADT/StringSwitch.h>

#include <map>
#include <optional>

namespace ferry::tools {

namespace {

using llvm::StringRef;

/// Functions that C99 and CUDA have under OpenCL's names.
constexpr StringRef maths_library[] = {
    "acos", "acosh",     "asin",  "asinh", "atan",   "atan2", "atanh", "cbrt",  "ceil",  "copysign", "cos",
    "cosh", "erf",       "erfc",  "exp",   "exp2",   "expm1", "fabs",  "fdim",  "floor", "fma",      "fmax",
    "fmin", "fmod",      "hypot", "ldexp", "lgamma", "log",   "log10", "log1p", "log2",  "logb",     "nextafter",
    "pow",  "remainder", "rint",  "round", "sin",    "sinh",  "sqrt",  "tan",   "tanh",  "tgamma",   "trunc"};

/// In these texts, @ is the name, $T the type, $S its signed twin, $B the other type of its size, $f the suffix of its
/// maths functions, and $A an access's alignment. A helper that C lacks has no body there.
struct helper {
  std::string head, c_body;
  std::string cuda_body{}; ///< Empty if it is the same.
};

constexpr const char* rank_in_cuda = "((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x)";

/// By the part of the name between `ferry_` and the type.
const std::map<StringRef, helper>& plain_helpers() {
  static const std::map<StringRef, helper> all = {
      // Kernels read any bytes as any type, which C allows only through memcpy.
      {"load",
       {"$T @(const uint8_t* at)", "$T x;\nmemcpy(&x, at, sizeof x);\nreturn x;",
        "$T x;\nmemcpy(&x, __builtin_assume_aligned(at, $A), sizeof x);\nreturn x;"}},
      {"store",
       {"void @(uint8_t* at, $T x)", "memcpy(at, &x, sizeof x);",
        "memcpy(__builtin_assume_aligned(at, $A), &x, sizeof x);"}},
      {"as", {"$T @($B bits)", "$T x;\nmemcpy(&x, &bits, sizeof x);\nreturn x;"}},
      {"mad",
       {"$T @($T a, $T b, $T c)", "#ifdef FP_FAST_FMA\nreturn fma$f(a, b, c);\n#else\nreturn a * b + c;\n#endif",
        "return fma$f(a, b, c);"}},
      {"divide", {"$T @($T a, $T b)", "return a / b;"}},
      {"rsqrt", {"$T @($T x)", "return 1 / sqrt$f(x);", "return rsqrt$f(x);"}},
      {"exp10", {"$T @($T x)", "return pow$f(10, x);", "return exp10$f(x);"}},
      {"pown", {"$T @($T x, int32_t n)", "return ($T)pow((double)x, (double)n);"}},
      {"popcount",
       {"$T @($T x)", "$T count = 0;\nfor (; x != 0; x &= x - 1) ++count;\nreturn count;", "return __popcll(x);"}},
      {"clz",
       {"$T @($T x)", "$T count = 8 * sizeof x;\nfor (; x != 0; x >>= 1) --count;\nreturn count;",
        "return __clzll((long long)x) - (64 - 8 * sizeof x);"}},
      {"mul_hi",
       {"$T @($T a, $T b)",
        "const $T low = 0xffffffff, middle = (a >> 32) * (b & low) + ((a & low) * (b & low) >> 32);\n"
        "return (a >> 32) * (b >> 32) + (middle >> 32) + (((a & low) * (b >> 32) + (middle & low)) >> 32);",
        "return __umul64hi(a, b);"}},
      {"from_half",
       {"$T @(uint16_t half)",
        "const uint32_t sign = (half & 0x8000u) << 16, size = half & 0x7fffu;\n"
        "if (size < 0x400) return ferry_as_float(sign | ferry_as_uint((float)size * 0x1p-24f));\n"
        "return ferry_as_float(sign | ((size << 13) + (size < 0x7c00 ? 0x38000000u : 0x70000000u)));"}},
      {"to_half",
       {"$T @(float x)",
        "const uint32_t sign = ferry_as_uint(x) >> 16 & 0x8000, size = ferry_as_uint(x) & 0x7fffffff;\n"
        "if (size > 0x7f800000) return ($T)(sign | 0x7e00 | (size >> 13 & 0x3ff));\n"
        "if (size >= 0x477ff000) return ($T)(sign | 0x7c00);\n"
        "if (size < 0x38800000) return ($T)(sign | (uint32_t)rintf(fabsf(x) * 0x1p24f));\n"
        "return ($T)(sign | (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13);"}},
      // In C, each item is a sub-group of its own. The first argument says whether drivers should use theirs.
      {"shuffle",
       {"$T @(bool always, $T x, uint32_t lane)", "(void)always, (void)lane;\nreturn x;",
        "(void)always;\nreturn __shfl_sync(0xffffffffu, x, (int)lane);"}},
      {"ballot",
       {"$T @(bool always, uint32_t vote)", "(void)always;\nreturn vote != 0;",
        "(void)always;\nreturn __ballot_sync(0xffffffffu, vote != 0);"}},
      {"sub_group_size", {"$T @(bool always)", "(void)always;\nreturn 1;", "(void)always;\nreturn 32;"}},
      {"lane_id",
       {"$T @(bool always)", "(void)always;\nreturn 0;", formatted("(void)always;\nreturn {0} % 32;", rank_in_cuda)}},
      {"sub_group_items",
       {"$T @(bool always)", "(void)always;\nreturn 1;",
        formatted("const $T rest = blockDim.x * blockDim.y * blockDim.z - {0} / 32 * 32;\n"
                  "(void)always;\nreturn rest < 32 ? rest : 32;",
                  rank_in_cuda)}},
      {"sub_group_id", {"$T @(bool always)", "", formatted("(void)always;\nreturn {0} / 32;", rank_in_cuda)}},
  };
  return all;
}

/// C runs one item at a time, so an ordinary update is atomic.
std::string atomic_in_c(StringRef operation, StringRef type) {
  if (operation == "fence") return "// Nothing runs meanwhile.";
  if (operation == "load") return formatted("return ferry_load_{0}(at);", type);
  if (operation == "store") return formatted("ferry_store_{0}(at, x);", type);
  const StringRef next = llvm::StringSwitch<StringRef>(operation)
                             .Case("xchg", "x")
                             .Case("cmpxchg", "old == x ? desired : old")
                             .Case("add", "old + x")
                             .Case("fadd", "old + x")
                             .Case("and", "old & x")
                             .Case("or", "old | x")
                             .Case("xor", "old ^ x")
                             .Case("umin", "x < old ? x : old")
                             .Case("umax", "x > old ? x : old")
                             .Case("min", "($S)x < ($S)old ? x : old")
                             .Case("max", "($S)x > ($S)old ? x : old")
                             .Default("");
  if (next.empty()) return "";
  return formatted("const $T old = ferry_load_{0}(at);\nferry_store_{0}(at, {1});\nreturn old;", type, next);
}

/// CUDA's atomic functions are relaxed, and take `long long` where `int64_t` may be `long`.
std::string relaxed_atomic_in_cuda(StringRef operation, StringRef type) {
  if (operation == "load") return "const $T old = *(volatile $T*)at;\n";
  if (operation == "store") return "*(volatile $T*)at = x;\n";
  const bool is_signed = operation == "min" || operation == "max";
  std::string word = type.str();
  if (operation != "fadd")
    word = formatted("{0}{1}", is_signed ? "" : "unsigned ", type == "uint" ? "int" : "long long");

  std::string name = operation == "xchg" ? "Exch" : operation == "cmpxchg" ? "CAS" : operation.ltrim("uf").str();
  name[0] = llvm::toUpper(name[0]);
  const std::string desired = operation == "cmpxchg" ? formatted(", ({0})desired", word) : "";
  return formatted("const $T old = ($T)atomic{0}(({1}*)at, ({1})x{2});\n", name, word, desired);
}

/// The name is OPERATION_ORDER_SCOPE_TYPES; see `AtomicOperation` in the compiler.
std::optional<helper> atomic_helper(StringRef name, StringRef type) {
  const StringRef operation = name.split('_').first;
  const bool has_result = operation != "store" && operation != "fence";
  const StringRef parameters = llvm::StringSwitch<StringRef>(operation)
                                   .Case("fence", "void")
                                   .Case("load", "uint8_t* at")
                                   .Case("cmpxchg", "uint8_t* at, $T x, $T desired")
                                   .Default("uint8_t* at, $T x");
  helper result{formatted("{0} @({1})", has_result ? "$T" : "void", parameters), atomic_in_c(operation, type)};
  if (result.c_body.empty()) return {};

  const std::string fence = name.contains("_group_") ? "__threadfence_block();\n" : "__threadfence();\n";
  const bool does_both = name.contains("_acq_rel_") || name.contains("_seq_cst_");
  const bool releases = does_both || name.contains("_release_"), acquires = does_both || name.contains("_acquire_");
  if (operation == "fence")
    result.cuda_body = fence;
  else
    result.cuda_body = (releases ? fence : "") + relaxed_atomic_in_cuda(operation, type) + (acquires ? fence : "") +
                       (has_result ? "return old;" : "");
  return result;
}

/// OpenCL C's type for the last of the compiler's suffixes in a name that is a number's.
StringRef type_in_name(StringRef name) {
  StringRef type = "uint";
  for (const StringRef part : llvm::split(name, '_'))
    type = llvm::StringSwitch<StringRef>(part)
               .Case("i32", "uint")
               .Case("i64", "ulong")
               .Case("f32", "float")
               .Case("f64", "double")
               .Default(type);
  return type;
}

std::string replace_all(StringRef text, StringRef from, StringRef to) {
  llvm::SmallVector<StringRef> parts;
  text.split(parts, from);
  return llvm::join(parts, to);
}

std::string spell_out(const helper& pattern, StringRef name, StringRef type, StringRef alignment, bool is_cuda) {
  const StringRef body = is_cuda && !pattern.cuda_body.empty() ? pattern.cuda_body : pattern.c_body;
  if (body.empty()) return "";
  std::string text = formatted("static {0} {1} {{\n  {2}\n}\n", is_cuda ? "__device__ __forceinline__" : "inline",
                               pattern.head, replace_all(body.rtrim(), "\n", "\n  "));
  const StringRef same_size = llvm::StringSwitch<StringRef>(type)
                                  .Case("float", "uint32_t")
                                  .Case("double", "uint64_t")
                                  .Case("uint", "float")
                                  .Default("double");
  const std::pair<StringRef, StringRef> fillings[] = {
      {"@", name},       {"$T", c_number_type(type)},        {"$S", c_number_type(type.drop_front())},
      {"$B", same_size}, {"$f", type == "float" ? "f" : ""}, {"$A", alignment.empty() ? "sizeof x" : alignment}};
  for (const auto& [mark, filling] : fillings) text = replace_all(text, mark, filling);
  return text;
}

/// A plain helper is called ferry_OPERATION_TYPE. An access may have its alignment after the operation.
std::string definition_of(StringRef name, bool is_cuda) {
  StringRef rest = name;
  if (!rest.consume_front("ferry_")) return "";
  if (rest.consume_front("atomic_")) {
    const std::optional<helper> atomic = atomic_helper(rest, type_in_name(rest));
    return atomic ? spell_out(*atomic, name, type_in_name(rest), "", is_cuda) : "";
  }
  auto [operation, type] = rest.rsplit('_');
  StringRef alignment;
  if (operation.starts_with("load_") || operation.starts_with("store_"))
    std::tie(operation, alignment) = operation.split('_');
  const auto found = plain_helpers().find(operation);
  if (found == plain_helpers().end() || c_number_type(type).empty()) return "";
  return spell_out(found->second, name, type, alignment, is_cuda);
}

/// The name of a built-in function or a primitive, without what the compiler has put around it.
StringRef operation_of(StringRef callee) {
  if (callee.consume_front("ferry_device_") || !callee.consume_front("ferry_builtin_")) return callee;
  // Fast maths promises no certain bits, so the exact function serves.
  callee.consume_front("fast_");
  constexpr StringRef suffixes[] = {"i16", "i32", "i64", "f32", "f64"};
  while (llvm::is_contained(suffixes, callee.rsplit('_').second)) callee = callee.rsplit('_').first;
  return callee;
}

void add_helpers(StringRef code, bool is_cuda, std::set<std::string>& seen, std::string& out) {
  for (const StringRef word : words_of(code)) {
    if (!word.starts_with("ferry_") || !seen.insert(word.str()).second) continue;
    const std::string definition = definition_of(word, is_cuda);
    add_helpers(definition, is_cuda, seen, out);
    out += definition;
  }
}

} // namespace

StringRef c_number_type(StringRef opencl_type) {
  return llvm::StringSwitch<StringRef>(opencl_type)
      .Case("bool", "bool")
      .Case("char", "int8_t")
      .Case("uchar", "uint8_t")
      .Case("short", "int16_t")
      .Case("ushort", "uint16_t")
      .Case("int", "int32_t")
      .Case("uint", "uint32_t")
      .Case("long", "int64_t")
      .Case("ulong", "uint64_t")
      .Case("size_t", "uintptr_t")
      .Case("float", "float")
      .Case("double", "double")
      .Default("");
}

std::string helper_for(StringRef callee, StringRef type, bool is_cuda) {
  const StringRef operation = operation_of(callee);
  if (llvm::is_contained(maths_library, operation)) return operation.str() + (type == "float" ? "f" : "");
  std::string name = formatted("ferry_{0}_{1}", operation, type);
  if (callee.starts_with("ferry_atomic_")) name = callee.str();
  // This one has its type in its name, and may stand in any expression.
  if (callee.starts_with("as_")) name = "ferry_" + callee.str();
  return definition_of(name, is_cuda).empty() ? "" : name;
}

std::string define_helpers(StringRef code, bool is_cuda) {
  std::set<std::string> seen;
  std::string text;
  add_helpers(code, is_cuda, seen, text);
  return text.empty() ? "" : text + "\n";
}

} // namespace ferry::tools
