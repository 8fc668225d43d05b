// Writes a program of random, well-defined kernels to standard output: generate-kernels SEED COUNT [STATEMENTS]
#include "choices.hpp"

namespace {

using std::to_string;

/// All variables come first, so a `goto` may lead anywhere. Every way back spends fuel.
class generator : choices {
public:
  using choices::choices;

  std::string kernel(int statements) {
    std::string text, result = "u64 h = mix(mix(fuel, r[0]), r[1]);\n";
    for (unsigned i = 0; i < scalars; ++i) {
      text += type() + " v" + to_string(i) + " = x * " + to_string(2 * i + 1) + " >> " + to_string(i * 3) + ";\n";
      result += "h = mix(h, v" + to_string(i) + ");\n";
    }
    text += "record r[2] = {{1, {u32(x), 2, 3}, -4, 5, {6, 7, -8, 9}}, {}};\n"
            "aligned al{x, 1};\noverlay o{};\nu32 a[8] = {1, u32(x >> 7), 3}, k0 = 0, k1 = 0, k2 = 0;\n"
            "u32 *p = a, *saved[2] = {a, own};\nconst u32* q = table;\nint fuel = 60;\n"
            "float f = i16(x);\ndouble d = i32(x);\n";
    for (int i = 0; i < statements; ++i) {
      text += statement(2, false);
      // Jumps stay near, as in real code.
      if (i % 10 == 9 || i + 1 == statements) {
        while (placed_ < first_label_ + labels) text += "l" + to_string(placed_++) + ":;\n";
        first_label_ = placed_;
      }
    }
    return text + result +
           "for (u32 i = 0; i < 8; ++i) h = mix(mix(h, a[i] + q[i]), o.words[i] ^ p[i]);\n"
           "return mix(mix(h, al.first + al.second), pattern(f) + 3 * pattern(d));\n";
  }

private:
  static constexpr unsigned scalars = 6, labels = 3;

  std::string type() {
    return pick(16) == 0 ? one_of({"u128", "i128"}) : one_of({"u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64"});
  }
  std::string below(unsigned limit, int depth = 0) {
    return pick(3) == 0 ? to_string(pick(limit)) : "u32(" + value(depth) + ") % " + to_string(limit);
  }

  std::string place(int depth) {
    if (depth < 0 || pick(2) == 0) return "v" + to_string(pick(scalars));
    const auto element = [&](const std::string& array, unsigned size) {
      return array + "[" + below(size, depth - 1) + "]";
    };
    switch (pick(9)) {
    case 0: return element("a", 8);
    case 1: return element("p", 8);
    case 2: return element("own", 8);
    case 3: return element(element("r", 2) + ".cells", 8);
    case 4: return join({element("r", 2), one_of({".small", ".field", ".rest"})});
    case 5: return join({element("r", 2), one_of({".inner.tag", ".inner.middle", ".inner.wide", ".inner.narrow"})});
    case 6: return one_of({"al.first", "al.second"});
    default: {
      const unsigned kind = pick(4);
      return element(std::vector<std::string>{"o.bytes", "o.halves", "o.words", "o.doubles"}[kind], 32 >> kind);
    }
    }
  }

  std::string value(int depth) {
    switch (pick(depth <= 0 ? 5 : 12)) {
    case 0: return one_of({"x", "k0", "k1", "1", "7", "-1", "255", "0x80000000u", "1000003", "0x123456789abcdefll"});
    case 1: return depth < 0 ? "x" : join({one_of({"q", "in", "table"}), "[", below(8, depth - 1), "]"});
    case 2:
    case 3:
    case 4: return place(depth);
    case 5: return join({"(", condition(depth - 1), " ? i64(", value(depth - 1), ") : i64(", value(depth - 1), "))"});
    default:
      return join(
          {one_of({"add", "subtract", "multiply", "divide", "modulo", "both", "either", "differ", "left", "right",
                   "least", "distance", "order", "rotate", "count", "swapped", "saturated", "checked", "real"}),
           "<", type(), ">(", value(depth - 1), ", ", value(depth - 1), ")"});
    }
  }

  std::string condition(int depth) {
    if (pick(10) == 0) return one_of({"p == q", "p != a", "q == own", "saved[0] == saved[1]"});
    if (pick(2) == 0) return join({"(", value(depth), " >> ", to_string(pick(3)), " & 1)"});
    const std::string as = type();
    return join({as, "(", value(depth), ")", one_of({" < ", " >= ", " != ", " > "}), as, "(", value(depth), ")"});
  }

  std::string pointer() { return one_of({"a", "own", "r[0].cells", "r[1].cells", "saved[0]", "saved[x & 1]"}); }

  /// A loop of the plain kind that a driver's vectoriser takes.
  std::string long_loop() {
    const std::string term =
        join({one_of({"in", "q", "own", "a", "o.bytes", "o.halves"}), one_of({"[i % 8]", "[i / 16]"})});
    const std::string scalar = "v" + to_string(pick(scalars));
    return join({"for (u32 i = 0, n = ", below(100), "; i < n; ++i) ",
                 one_of({"", "", "if (" + term + " & 2) ", "if (" + term + " < i) break; else "}),
                 one_of({"f += " + term, "d -= 1.0 / (i + 3)", "f *= 1 + 1.f / (2 + u8(" + term + "))",
                         "d = std::max<double>(d, " + term + ")", "own[i / 16] += i", scalar + " = " + term + " ^ i",
                         scalar + " ^= " + term + " * i",
                         scalar + " = add<decltype(" + scalar + ")>(" + scalar + ", " + term + ")",
                         scalar + " = least<decltype(" + scalar + ")>(" + scalar + ", " + term + " - i)"}),
                 ";\n"});
  }

  std::string simple_statement() {
    const auto atomic = [&](const char* counter, const char* operation) {
      return join(
          {"std::atomic_ref(shared.", counter, ").", operation, "(", value(1), ", std::memory_order_relaxed);\n"});
    };
    switch (pick(25)) {
    case 0: return join({"p = ", condition(0), " ? ", pointer(), " : ", pointer(), ";\n"});
    case 1: return join({"q = ", condition(0), " ? ", one_of({"table", "in"}), " : ", pointer(), ";\n"});
    case 2: return join({"saved[", below(2), "] = ", pointer(), ";\n"});
    case 3: return join({"std::memmove(o.bytes + ", below(12), ", o.bytes + ", below(12), ", ", below(20), ");\n"});
    case 4: return join({"std::memmove(", one_of({"o.bytes", "(u8*)p"}), " + ", below(12), ", q, ", below(20), ");\n"});
    case 5: return join({"std::memset(o.bytes + ", below(12), ", u8(", value(0), "), ", below(20), ");\n"});
    case 6: return join({"r[", below(2), "] = turned(r[", below(2), "], ", value(0), ");\n"});
    case 7: return join({place(1), " = recurse(", value(1), ", ", below(5), ");\n"});
    case 8:
      return join({place(1), " = (", condition(0), " ? add<u32> : least<u32>)(", value(0), ", ", value(0), ");\n"});
    case 9:
      switch (pick(6)) {
      case 0: return atomic("sum", "fetch_add");
      case 1: return atomic("toggles", "fetch_xor");
      case 2: return atomic("wide_sum", "fetch_sub");
      case 3: return atomic("narrow_sum", "fetch_add");
      case 4: return atomic("flags", "fetch_or");
      default: return "ferry::fetch_max(shared.most, i32(" + value(1) + "));\n";
      }
    case 10:
    case 11:
    case 12: return long_loop();
    default: return join({place(1), one_of({" = ", " ^= "}), value(2), ";\n"});
    }
  }

  std::string statement(int depth, bool in_loop) {
    if (placed_ < first_label_ + labels && pick(8) == 0) return "l" + to_string(placed_++) + ":;\n";
    const std::string counter = "k" + to_string(depth);
    switch (pick(depth == 0 ? 7 : 11)) {
    case 0:
      if (in_loop && pick(2) == 0) return join({"if (", condition(1), ") ", one_of({"break", "continue"}), ";\n"});
      return join({"if (", condition(1), " && fuel-- > 0) goto l", to_string(first_label_ + pick(labels)), ";\n"});
    case 7:
    case 8:
      return join({"if (", condition(1), ") {\n", block(depth, in_loop), "} else {\n", block(depth, in_loop), "}\n"});
    case 9:
      return join({"for (", counter, " = 0; ", counter, " < ", below(6), " && fuel-- > 0; ++", counter, ") {\n",
                   block(depth, true), "}\n"});
    case 10:
      return join({"switch (", below(5), ") {\ncase 0:\ncase 3:\n", block(depth, in_loop), "case 1:\n",
                   block(depth, in_loop), "break;\ndefault:\n", simple_statement(), "}\n"});
    default: return simple_statement();
    }
  }

  std::string block(int depth, bool in_loop) {
    std::string text;
    for (unsigned length = 1 + pick(2); length != 0; --length) text += statement(depth - 1, in_loop);
    return text;
  }

  unsigned placed_ = 0, first_label_ = 0;
};

} // namespace

int main(int argc, char** argv) {
  if (argc != 3 && argc != 4) {
    std::cerr << "usage: generate-kernels SEED COUNT [STATEMENTS]\n";
    return 2;
  }
  return write_program(argv[1], argv[2], "agrees_with_host",
                       [&](unsigned seed) { return generator(seed).kernel(argc == 4 ? std::stoi(argv[3]) : 6); });
}
