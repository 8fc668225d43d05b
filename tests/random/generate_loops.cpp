// Writes a program of random loops, of the kinds that a driver's vectoriser takes: generate-loops SEED COUNT
#include "choices.hpp"

namespace {

using std::to_string;

/// The counter `i` stays between -30 and 128. Each variable has one statement that changes it.
class generator : choices {
public:
  using choices::choices;

  std::string kernel() {
    variables_ = 1 + pick(2) * pick(3);
    starts_below_zero_ = pick(6) == 0;
    std::string text, body, result = "u64 h = mix(pattern(f), kept);\n";
    for (unsigned i = 0; i < variables_; ++i) {
      const std::string name = "v" + to_string(i);
      text += join({one_of({"u8", "i16", "u32", "i32", "u32", "u64", "i64"}), " ", name, " = ",
                    one_of({"0", "1", "x", "in[3]"}), ";\n"});
      body += update(name);
      if (pick(3) == 0) body += effect();
      if (pick(5) != 0 || i == 0) result += "h = mix(h, " + name + ");\n";
    }
    text += join({"float f = 1;\nu32 kept = 0;\n",
                  starts_below_zero_ ? one_of({"i32", "i64"}) : one_of({"u32", "i32", "u64", "i64"}),
                  " i = 0, n = ", one_of({"x % 120", "x % 120", "x % 120", "64", "100"}), ";\n", head()});
    if (pick(4) == 0) body += "if (x & 8) own[i] = in[i];\n";
    if (pick(10) == 0) body += "if (u8(" + term() + ") == 7) break;\n";
    if (pick(2) == 0) result = stored_result() + "u64 h = mix(pattern(f), kept);\n";
    return text + body + "}\n" + result + one_of({"return h;\n", "return mix(h, i);\n"});
  }

private:
  std::string head() {
    const std::string step = one_of({"1", "1", "1", "2", "3", "4"});
    if (starts_below_zero_) return "in += 64, own += 64;\nfor (i = -30; i < n % 60 - 30; i += " + step + ") {\n";
    return one_of({"for (; i < n; i += " + step + ") {\n", "for (i = 1; i + " + step + " <= n; i += " + step + ") {\n",
                   "for (i = n; i >= " + step + "; i -= " + step + ") {\n", "for (i = x >> 8 & 7; i <= n; ++i) {\n"});
  }
  std::string variable() { return "v" + to_string(pick(variables_)); }
  std::string index() {
    if (pick(8) == 0) return "u8(" + variable() + ")";
    return one_of({"i", "i", "i", "i", "i + 1", "2 * i", "128 - i", "i / 2", "i * decltype(i)(x & 1)", "u8(in[i])"});
  }
  std::string term() {
    switch (pick(16)) {
    case 0: return "i";
    case 1: return variable();
    case 2: return "own[" + index() + "]";
    case 3:
    case 4:
    case 5: return narrow();
    case 6: return join({"(", narrow(), " * ", narrow(), ")"});
    case 7: return join({"std::abs(", narrow(), " - ", narrow(), ")"});
    case 8: return join({"(", one_of({"-", "~", "3 * ", "i8(x) * ", "i8(x) - ", narrow() + " - "}), narrow(), ")"});
    case 9: return join({"(", narrow(), one_of({" / ", " % "}), one_of({"17", "7U", "8", "(u8(x) + 1)"}), ")"});
    default: return "in[" + index() + "]";
    }
  }
  std::string narrow() {
    return join({"reinterpret_cast<const ", one_of({"u8", "u8", "i8", "any_i16"}), "*>(in)[", index(), "]"});
  }
  std::string condition() {
    // The driver makes a copy of the loop for each side of a choice that never changes, and treats those otherwise.
    return join({"if (", one_of({"", "", "x & 4 && ", "x & 4 || "}),
                 pick(2) == 0 ? term() + " & 2) " : join({"u32(", term(), ") < u32(", term(), ")) "})});
  }

  std::string update(const std::string& name) {
    const std::string type = "<decltype(" + name + ")>", maybe = pick(4) == 0 ? condition() : "";
    switch (pick(10)) {
    case 0:
    case 1: return join({maybe, name, " = ", one_of({"i", "i + 1", term(), variable()}), ";\n"});
    case 2: return join({maybe, name, " = add", type, "(", name, ", ", one_of({"1", "3", "x"}), ");\n"});
    case 3:
      return join({"if (const decltype(", name, ") t = ", term(), "; t ", one_of({"<", "<=", ">", ">="}), " ", name,
                   ") ", name, " = t, kept = ", starts_below_zero_ ? "i + 30" : "i", ";\n"});
    case 4: return join({name, " = add", type, "(", name, ", u64(", term(), ") + ", term(), " + ", term(), ");\n"});
    default:
      return join({maybe, name, " = ",
                   one_of({"add", "add", "subtract", "multiply", "both", "either", "differ", "least", "std::max"}),
                   type, "(", name, ", ", term(), ");\n"});
    }
  }

  /// Work that goes from memory to memory may stay in vector registers.
  std::string stored_result() {
    std::string text = "u32(" + variable() + ")";
    for (unsigned i = 0; i < variables_; ++i)
      text = join({"(", text, one_of({" + ", " - ", " ^ ", " & ", " | "}), one_of({"", "", "~", "-"}), "u32(v",
                   to_string(i), ")", one_of({"", "", " - 1", " >> 3", " << 2"}), ")"});
    return "own[300] = " + text + ";\n";
  }

  std::string effect() {
    switch (pick(8)) {
    case 0: return join({condition(), "own[kept++] = ", term(), ";\n"});
    case 1: return join({"own[in[i] % 16] += ", one_of({"1", "u32(" + term() + ")"}), ";\n"});
    case 3: return join({"own[x & 7] ", one_of({"+=", "-="}), " u32(", term(), ");\n"});
    case 2: return join({one_of({"f += u8(", "f = std::max<float>(f, ", "f = ("}), term(), ");\n"});
    case 4:
    case 5: return "own[i] = " + variable() + ";\n";
    default: return join({one_of({"", condition()}), "own[", index(), "] = ", term(), ";\n"});
    }
  }

  unsigned variables_ = 0;
  bool starts_below_zero_ = false;
};

} // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: generate-loops SEED COUNT\n";
    return 2;
  }
  return write_program(argv[1], argv[2], "loop_agrees_with_host",
                       [](unsigned seed) { return generator(seed).kernel(); });
}
