// What the generators of random kernels share.
#pragma once

#include <iostream>
#include <random>
#include <string>
#include <vector>

class choices {
public:
  explicit choices(unsigned seed) : random_(seed) {}

protected:
  // A braced list is evaluated in order, which the operands of `+` need not be.
  static std::string join(std::initializer_list<std::string> parts) {
    std::string text;
    for (const std::string& part : parts) text += part;
    return text;
  }
  unsigned pick(unsigned below) { return random_() % below; }
  std::string one_of(const std::vector<std::string>& texts) { return texts[pick(texts.size())]; }

private:
  std::mt19937 random_;
};

/// Prints a program that gives each `kernel(seed)` to the function `check` of random_kernel.hpp. Returns an exit
/// status.
inline int write_program(const char* first_seed, const char* count, const char* check, auto kernel) {
  std::cout << "#include \"random_kernel.hpp\"\n";
  std::string list;
  for (unsigned long seed = std::stoul(first_seed), end = seed + std::stoul(count); seed < end; ++seed) {
    std::cout << "bool seed_" << seed << "() {\nreturn " << check << "(" << seed
              << ", [](u64 x, const u32* in, u32* own, counters& shared) {\n"
              << kernel(static_cast<unsigned>(seed)) << "});\n}\n";
    list += "seed_" + std::to_string(seed) + ", ";
  }
  std::cout << "int main() { return run_all({" << list << "}); }\n";
  return std::cout.flush() ? 0 : 1;
}
