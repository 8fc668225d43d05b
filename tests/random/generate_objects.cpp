// Writes a program of random kernels that call, allocate, throw and catch: generate-objects SEED COUNT
#include "choices.hpp"

namespace {

using std::to_string;

/// A kernel is a few functions, each of which may call the earlier ones. Each has `a`, a number; `v`, a caller's
/// vector; and `p`, which points to eight words of any kind of memory. Each call spends fuel.
class generator : choices {
public:
  using choices::choices;

  std::string kernel() {
    std::string text = "u64 h = x;\nint fuel = 30;\nu32 local[8] = {1, 2, u32(x)};\nstd::vector<u32> top;\n";
    may_throw_ = pick(3) != 0;
    for (const unsigned count = 2 + pick(2); functions_ < count; ++functions_)
      text +=
          join({"const auto f", to_string(functions_),
                " = [&](const auto& self, u64 a, std::vector<u32>& v, u32* p) -> u64 {\nif (fuel-- <= 0) return a;\n",
                block(0), "return a;\n};\n"});
    const std::string last = "f" + to_string(functions_ - 1);
    // Only the paths of `many_paths` make it keep the function.
    const std::string start = pick(2) == 0 ? last + "(" + last + ", x, top, " + pointer(false) + ")"
                                           : "many_paths<9>(x, " + last + ", top, " + pointer(false) + ")";
    text += may_throw_ ? "try {\nx = " + start + ";\n}" + handlers("x", true) : "x = " + start + ";\n";
    return text + "for (const u32 word : top) h = mix(h, word);\nfor (const u32 word : local) h = mix(h, word);\n"
                  "return mix(h, x);\n";
  }

private:
  std::string number() {
    return one_of({"a", "a", "(a >> 7)", "h", "u64(v.size())", "u64(p[a % 8])", "u64(in[h % 8])", "u64(fuel)"});
  }
  std::string condition() { return join({"(", number(), " % ", to_string(2 + pick(3)), " == 0)"}); }
  std::string pointer(bool has_p = true) { return one_of({"own", "local", has_p ? "p" : "own"}); }

  std::string call(const std::string& vector, const std::string& words) {
    const unsigned callee = pick(functions_ + 1);
    const std::string name = callee == functions_ ? "self" : "f" + to_string(callee);
    return join({"a = mix(a, ", name, "(", name, ", mix(a, ", number(), "), ", vector, ", ", words, "));\n"});
  }

  std::string handlers(const std::string& result, bool takes_all) {
    std::string text;
    const auto add = [&](const char* caught, const char* value) {
      if (pick(2) == 0)
        text += join({" catch (", caught, ") {\n", result, " += ", value, ";\n",
                      !takes_all && pick(4) == 0 ? "if (h & 1) throw;\n" : "", "}"});
    };
    add("u32 number", "number");
    add("const long_fault& problem", "problem.words.back()");
    add(pick(2) == 0 ? "const fault& problem" : "fault problem", "problem.code");
    if (takes_all || text.empty() || pick(3) == 0) text += " catch (...) {\n" + result + " += 9;\n}";
    return text + "\n";
  }

  std::string simple_statement() {
    switch (pick(may_throw_ ? 10 : 8)) {
    case 0: return "v.push_back(u32(" + number() + "));\n";
    case 1: return "if (!v.empty()) { a += v[h % v.size()]; v.pop_back(); }\n";
    case 2: return join({"p[", number(), " % 8] += u32(", number(), ");\n"});
    case 3: return join({"h = mix(h, ", number(), ");\n"});
    case 4: return join({"if ", condition(), " return a + 1;\n"});
    case 8:
    case 9:
      return join({"if ", condition(), " throw ", one_of({"u32(a)", "fault{a}", "long_fault(a)", "0.5f"}), ";\n"});
    default: return call("v", pointer());
    }
  }

  std::string statement(int depth) {
    switch (depth < 0 ? 9 : pick(10)) {
    case 0: return join({"{\nconst witness mine{h, ", number(), "};\n", block(depth - 1), "}\n"});
    case 1: return join({"{\nstd::vector<u32> w(", number(), " % 5, 3);\n", call("w", "p"), "h += w.size();\n}\n"});
    case 2:
      return join({"{\nconst std::unique_ptr<u32[]> block(new u32[8 + ", number(), " % 40]());\n",
                   call("v", "block.get()"), "h += block[a % 8];\n}\n"});
    case 3:
      return join({"{\nconst std::unique_ptr<step> made = make_step(", number(), ", h);\n", block(depth - 1),
                   "a = made->apply(a) + (dynamic_cast<const doubling*>(made.get()) != nullptr);\n}\n"});
    case 4:
    case 5:
      if (may_throw_) return join({"try {\n", block(depth - 1), "}", handlers("a", false)});
      return join({"if ", condition(), " {\n", block(depth - 1), "}\n"});
    default: return simple_statement();
    }
  }

  std::string block(int depth) {
    std::string text;
    for (unsigned length = 1 + pick(depth == 0 ? 4 : 2); length != 0; --length) text += statement(depth);
    return text;
  }

  unsigned functions_ = 0;
  bool may_throw_ = false;
};

} // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: generate-objects SEED COUNT\n";
    return 2;
  }
  std::cout << "#include \"random_objects.hpp\"\n";
  return write_program(argv[1], argv[2], "agrees_with_host", [](unsigned seed) { return generator(seed).kernel(); });
}
