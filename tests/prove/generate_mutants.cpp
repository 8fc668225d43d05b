// Writes a program of random kernels with barriers and loops: generate-mutants SEED COUNT
// Each comes once free of races, as `original_N`, and then with barriers left out or an index shifted, as `mutant_N_M`.
// Flat kernels with a random index come as `index_N_M`. Those names stand where a report has the file's.
#include <iostream>
#include <random>
#include <string>
#include <vector>

namespace {

using std::to_string;

/// A piece of a kernel's text, and what a mutant may have in its place.
struct piece {
  std::string text, mutated = text;
};

/// Each statement reads one array at any index, and writes another at an index of the item's own.
class generator {
public:
  explicit generator(unsigned seed) : random_(seed) { block(2, 3, "0"); }

  std::string original() const {
    std::string text;
    for (const piece& one : pieces_) text += one.text;
    return text;
  }

  std::string mutant() {
    std::vector<piece> changed = pieces_;
    for (unsigned left = 1 + pick(2); left != 0;)
      if (const std::size_t at = pick(pieces_.size()); pieces_[at].text != pieces_[at].mutated) {
        changed[at].text = changed[at].mutated;
        --left;
      }
    std::string text;
    for (const piece& one : changed) text += one.text;
    return text;
  }

  /// Arithmetic on `i` of any width, with nothing undefined. Whether it repeats tests the prover's model of numbers.
  std::string index(int depth = 3) {
    if (depth == 0) return one_of({"i", "i", "i", "(i + rounds)", "(rounds - i)"});
    const std::string a = index(depth - 1);
    const std::string b = pick(3) == 0 ? index(pick(depth)) : one_of({"3", "12", "0x55", "0xc0000001", "-5", "rounds"});
    const std::string type = one_of({"u8", "u16", "u32", "u32", "u64", "u64"}), signed_type = "i" + type.substr(1);
    const std::string wide = type == "u64" ? type : "u32", x = wide + "(" + a + ")", y = wide + "(" + b + ")";
    const std::string sign = one_of({"+", "-", "*", "&", "|", "^"}), division = one_of({"/", "%"});
    const std::string shift = one_of({"<<", ">>"}), as_signed = signed_type + "(" + a + ")";
    const std::string text =
        one_of({x + sign + y, x + sign + y, x + sign + y, x + division + "(" + y + " | 1)",
                as_signed + division + "(i32(" + y + " % 4) * 4 - 6)", x + shift + "(" + y + " % 32)",
                as_signed + " >> " + y + " % 4", as_signed + " < " + signed_type + "(" + b + ") ? " + x + " : ~" + x});
    return one_of({type, signed_type}) + "(" + text + ")";
  }

private:
  // Every draw is a statement of its own, as the order of operands is up to the compiler.
  unsigned pick(std::size_t below) { return random_() % below; }
  std::string one_of(const std::vector<std::string>& choices) { return choices[pick(choices.size())]; }

  void statement(const std::string& counter) {
    const std::string arrays[] = {"a[", "b[", "cells[group * 32 + "};
    const unsigned written = pick(3), read = (written + 1 + pick(2)) % 3;
    const std::string own = one_of({"id", "id", "15 - id", "id * 2", "(id + " + counter + ") % 16", "(id ^ 5)"});
    const std::string any = one_of({own, "id + 1", "15 - id", "id / 2", counter + " % 4 + id", "3"});
    const std::string test = one_of({"", "", "if (id < 8) ", "if (id == " + counter + ") ", "if (id % 2 == 1) "});
    const std::string shifted = one_of({own + " + id % 2", "(" + own + ") / 2", own + " + 17"});
    pieces_.push_back({test + arrays[written]});
    pieces_.push_back({own, shifted});
    pieces_.push_back({"] += " + arrays[read] + any + "] + id + 1;\n"});
    pieces_.push_back({"it.barrier();\n", "\n"});
  }

  void block(int depth, unsigned length, const std::string& counter) {
    for (unsigned i = 0; i < length; ++i) {
      if (depth == 0 || pick(2) == 0) {
        statement(counter);
        continue;
      }
      const std::string k = "k" + to_string(depth), start = "for (unsigned " + k + " = ";
      const std::string head = one_of({start + "0; " + k + " < rounds; ++" + k + ")",
                                       start + "rounds; " + k + " > " + counter + " % 2; --" + k + ")",
                                       start + "1; " + k + " < 8; " + k + " *= 2)",
                                       "if ((" + counter + " + group) % 2 == 0)", "if (" + counter + " + 1 < rounds)"});
      pieces_.push_back({head + " {\n"});
      block(depth - 1, 1 + pick(2), head.starts_with("for") ? k : counter);
      pieces_.push_back({"}\n"});
    }
  }

  std::mt19937 random_;
  std::vector<piece> pieces_;
};

void print_launch(const std::string& name, const std::string& body) {
  std::cout << "#line 1 \"" << name << "\"\n"
            << "ferry::parallel_items(2, 16, [=](ferry::item<1> it) {\n"
               "const unsigned id = it.local_id(), group = it.group_id();\n"
               "a[id] = a[id + 16] = a[id + 32] = b[id] = b[id + 16] = b[id + 32] = id;\n"
               "it.barrier();\n"
            << body << "cells[group * 32 + id] += a[id] + b[id];\n});\n";
}

} // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: generate-mutants SEED COUNT\n";
    return 2;
  }
  constexpr int mutants_of_each = 3;
  std::cout << "#include <ferry/ferry.hpp>\n"
               "using u8 = uint8_t; using u16 = uint16_t; using u32 = uint32_t; using u64 = uint64_t;\n"
               "using i8 = int8_t; using i16 = int16_t; using i32 = int32_t; using i64 = int64_t;\n"
               "int main(int count, char**) {\n"
               "const unsigned rounds = count + 2;\n"
               "std::vector<unsigned> all(128);\n"
               "const std::span cells(all);\n"
               "const ferry::local<unsigned> a(64), b(64);\n";
  for (unsigned long seed = std::stoul(argv[1]), end = seed + std::stoul(argv[2]); seed < end; ++seed) {
    generator kernel(seed);
    print_launch("original_" + to_string(seed), kernel.original());
    for (int i = 0; i < mutants_of_each; ++i)
      print_launch("mutant_" + to_string(seed) + "_" + to_string(i), kernel.mutant());
    for (int i = 0; i < mutants_of_each; ++i)
      std::cout << "#line 1 \"index_" << seed << "_" << i << "\"\n"
                << "ferry::parallel_for(4, [=](u64 i) { cells[u64(" << kernel.index() << ") % 101] = i; });\n";
  }
  std::cout << "}\n";
}
