// Writes Catch2 cases, each a random group-scope program that is free of races: generate-groups SEED COUNT FILE
#include <fstream>
#include <iostream>
#include <random>
#include <string>

namespace {

using std::to_string;

/// A program has three scalars and two arrays of its own, and `cells` in global memory.
class generator {
public:
  explicit generator(unsigned seed) : random_(seed) {}

  std::string program() {
    return "u32 s0 = cells[0], s1 = g.group_id(), s2 = 3, a[40] = {}, b[40];\n"
           "g.parallel_for(40, [&](size_t i) { b[i] = cells[i + 40]; });\n"
           "cells[127] += 1;\n" +
           block(3, 8, false) +
           "cells[126] = s0 ^ s1 * 3 ^ s2 * 5;\n"
           "g.parallel_for(40, [&](size_t i) { cells[i + 80] += a[i] ^ b[39 - i]; });\n";
  }

private:
  static constexpr const char* arrays[] = {"a", "b", "cells"};
  static constexpr unsigned none = 9;

  /// What an inner loop writes, and so may read only at its own index, or not at all.
  struct scope {
    bool inner = false;
    unsigned array = none, scalar = none;
  };

  // Every draw is a statement of its own, as the order of operands is up to the compiler.
  unsigned pick(unsigned below) { return random_() % below; }

  std::string value(scope s, int depth = 2) {
    const unsigned kind = pick(depth == 0 ? 3 : 7), which = pick(3);
    if (kind == 0) return which == s.scalar ? "7u" : "s" + to_string(which);
    if (kind == 1) return s.inner ? "u32(i)" : "u32(g.group_id())";
    if (kind == 2) return to_string(pick(50)) + "u";
    const std::string first = value(s, depth - 1);
    if (kind <= 4) return arrays[which] + (which == s.array ? "[i]" : "[" + first + " % 40]");
    return "(" + first + (which == 0 ? " + " : which == 1 ? " ^ " : " * ") + value(s, depth - 1) + ")";
  }

  std::string condition(scope s) { return "(" + value(s) + " >> 1) % 3 == 0"; }

  std::string extent() { return pick(2) == 0 ? to_string(pick(41)) : "(" + value({}) + " % 41)"; }

  std::string inner_loop() {
    const scope s{true, pick(3), pick(2) == 0 ? pick(3) : none};
    std::string text = "g.parallel_for(" + extent() + ", [&](size_t i) { ";
    if (pick(4) == 0) text += "if (" + condition(s) + ") return; ";
    text += arrays[s.array] + ("[i] = " + value(s)) + "; ";
    const std::string shared = "s" + to_string(s.scalar);
    switch (s.scalar == none ? 3 : pick(3)) {
    case 0: return text + "if (" + condition(s) + ") " + shared + " = 11; });\n";
    case 1: return text + "if (i == 5) " + shared + " += " + value(s) + "; });\n";
    case 2:
      return text + "std::atomic_ref(" + shared + ").fetch_add(" + value(s) + ", std::memory_order_relaxed); });\n";
    default: return text + "});\n";
    }
  }

  std::string statement(int depth, bool in_loop) {
    const unsigned kind = pick(depth == 0 ? 8 : 12);
    if (kind <= 2) return inner_loop();
    const std::string scalar = "s" + to_string(pick(3)), array = arrays[pick(3)], first = value({}),
                      test = condition({});
    const std::string element = array + "[" + first + " % 40]", counter = "k" + to_string(depth);
    switch (kind) {
    case 3: return scalar + " += " + first + ";\n";
    case 4: return element + " ^= " + value({}) + ";\n";
    case 5:
      return scalar + " = g.reduce(" + first + " % 90, 1u, std::plus<>{}, [&]([[maybe_unused]] size_t i) { return " +
             value({true}) + "; });\n";
    case 6: return scalar + " = std::atomic_ref(" + element + ").fetch_add(3);\n";
    case 7:
      return "if (" + test + (!in_loop ? " && s1 % 2 == 0) return;\n" : pick(2) == 0 ? ") break;\n" : ") continue;\n");
    case 8: {
      const std::string then = block(depth - 1, 2, in_loop);
      return "if (" + test + ") {\n" + then + "} else {\n" + block(depth - 1, 1, in_loop) + "}\n";
    }
    case 9: return "[&] {\n" + block(depth - 1, 2, false) + "}();\n";
    default:
      return "for (u32 " + counter + " = 0; " + counter + " < " + first + " % 4; ++" + counter + ") {\n" +
             block(depth - 1, 3, true) + "}\n";
    }
  }

  std::string block(int depth, int length, bool in_loop) {
    std::string text;
    for (int i = 0; i < length; ++i) text += statement(depth, in_loop);
    return text;
  }

  std::mt19937 random_;
};

} // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: generate-groups SEED COUNT FILE\n";
    return 2;
  }
  std::ofstream out(argv[3]);
  out << "#include \"serial_group.hpp\"\n";
  for (unsigned long seed = std::stoul(argv[1]), end = seed + std::stoul(argv[2]); seed < end; ++seed)
    out << "TEST_CASE(\"seed " << seed << "\") {\nrequire_serial_meaning([](auto g, u32* cells) {\n"
        << generator(static_cast<unsigned>(seed)).program() << "});\n}\n";
  return out.flush() ? 0 : 1;
}
