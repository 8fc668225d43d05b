// What must be a compile error. Each `#ifdef` is one test, whose name is also its FileCheck prefix.
// clang-format off
#include <ferry/ferry.hpp>

#include <cstdarg>
#include <cstdio>
#include <map>
#if defined(STREAM)
#include <iostream>
#endif

using std::size_t;

template <size_t> float cells[9];
struct unseen { virtual void key(); };

void launch([[maybe_unused]] std::vector<float>& v) {
#ifdef HOST_CALL
  struct table {
    // HOST_CALL: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: 'fopen' cannot run on a device
    static bool load() { return std::fopen("table", "r") != nullptr; }
    // HOST_CALL-NEXT: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: note: called from 'load_table'
    static float load_table() { return load() ? 1 : 0; }
  };
  // HOST_CALL: refused.cpp:[[@LINE+1]]:3: note: in the kernel launched here
  ferry::parallel_for(v.size(), [&](size_t i) { v[i] = table::load_table(); });
#endif
#ifdef NO_DEFINITION
  float elsewhere(size_t);
  // NO_DEFINITION: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: 'elsewhere' cannot run on a device: its definition is not visible
  ferry::parallel_for(v.size(), [&](size_t i) { v[i] = elsewhere(i); });
#endif
#ifdef LASTING_BLOCK
  std::vector<float*> blocks(9);
  // LASTING_BLOCK: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: this kernel stores a pointer to its own allocation{{.*}}ferry-managed
  ferry::parallel_for(9, [&](size_t i) { blocks[i] = new float(1); });
#endif
#ifdef RANDOM_NUMBER
  // RANDOM_NUMBER: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: 'rand' cannot run on a device; {{.*}}<random>
  ferry::parallel_for(9, [&](size_t i) { v[i] = static_cast<float>(std::rand()); });
#endif
#ifdef INSERTION
  std::map<size_t, float> table;
  // INSERTION: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: a map's 'operator[]' may insert{{.*}}use 'at' or 'find'
  ferry::parallel_for(9, [&](size_t i) { v[i] = table[i]; });
#endif
#ifdef GROWTH
  // GROWTH: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}} resize a container
  ferry::parallel_for(v.size(), [&](size_t) { v.push_back(1); });
#endif
#ifdef SHRINKING
  // SHRINKING: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: a kernel cannot resize or reassign the captured container 'v'
  ferry::parallel_for(1, [&](size_t) { v.pop_back(); });
#endif
#ifdef MOVED_POINTER
  float* cursor = v.data();
  // MOVED_POINTER: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: all items move this captured pointer at once
  ferry::parallel_for(9, [&](size_t) { *cursor++ = 1; });
#endif
#ifdef LONG_DOUBLE
  // LONG_DOUBLE: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: 'long double'
  ferry::parallel_for(v.size(), [&](size_t i) { v[i] = static_cast<float>(v[i] * 0.1L); });
#endif
#ifdef ASSEMBLY
  // ASSEMBLY: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: the host's inline assembly
  ferry::parallel_for(v.size(), [](size_t) { asm volatile("nop"); });
#endif
#ifdef UNSEEN_BASE
  struct thrown : unseen { void key() override {} };
  // UNSEEN_BASE: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: cannot tell whether this handler takes the {{.*}}thrown
  ferry::parallel_for(v.size(), [&](size_t i) { try { if (v[i] < 0) throw thrown(); } catch (const std::exception&) { v[i] = 2; } });
#endif
#ifdef HALF_ATOMIC
  std::vector<_Float16> halves(1);
  // HALF_ATOMIC: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: atomic arithmetic in half precision
  ferry::parallel_for(9, [&](size_t) { __atomic_fetch_add(halves.data(), 1, __ATOMIC_RELAXED); });
#endif
#ifdef THREAD_LOCAL
  static thread_local float own = 1;
  // THREAD_LOCAL: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: the thread_local variable '{{.*}}own'
  ferry::parallel_for(v.size(), [&](size_t i) { v[i] = own; });
#endif
#ifdef VARIABLE_LENGTH
  // VARIABLE_LENGTH: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: a recursive function cannot have an array of variable length
  const auto sum = [](auto& self, size_t n) -> float { float a[n + 1]; for (float& x : a) x = n == 0 ? 1 : self(self, n - 1); return a[n / 2]; };
  ferry::parallel_for(v.size(), [&](size_t i) { v[i] = sum(sum, i); });
#endif
#ifdef NESTED_LOOPS
  // NESTED_LOOPS: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}} cannot be nested
  ferry::parallel_groups(1, [&](auto g) { g.parallel_for(2, [&](size_t) { g.parallel_for(2, [&](size_t i) { v[i] = 1; }); }); });
#endif
#ifdef DIVERGENT_BARRIER
  ferry::parallel_items(4, 64, [&](ferry::item<1> it) {
    if (it.global_id() >= v.size()) return;
    // DIVERGENT_BARRIER: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: every item {{.*}}refused.cpp:[[@LINE-1]] differs between items
    it.barrier();
  });
#endif
#ifdef DIVERGENT_LOOP
  // DIVERGENT_LOOP: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: every item of a group must reach this barrier
  ferry::persistent([&](ferry::grid g) { for (size_t i = 0; i < g.local_id(); ++i) g.sync(); });
#endif
#ifdef OUTER_SUM
  float sum = 0;
  // OUTER_SUM: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: all items update this variable at once{{.*}}parallel_reduce
  ferry::parallel_for(v.size(), [&](size_t i) { if (v[i] > 0) sum += v[i]; });
#endif
#ifdef SUM_OF_TWO
  int count = 0;
  const auto step = [&](size_t) { ++count; };
  ferry::parallel_for(1, step);
  // SUM_OF_TWO: refused.cpp:[[@LINE-2]]:{{[0-9]+}}: error: all items update this variable at once
  // SUM_OF_TWO: refused.cpp:[[@LINE+1]]:3: note: in the kernel launched here
  ferry::parallel_for(2, step);
#endif
#ifdef ONLY_UNFIT_TARGETS
  // ONLY_UNFIT_TARGETS: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: 'long double'
  float (*third)(float) = [](float x) { return static_cast<float>(x / 3.1L); };
  ferry::parallel_for(v.size(), [&](size_t i) { v[i] = third(v[i]); });
#endif
#ifdef MISTAKE_BESIDE_A_GUESS
  struct steps { static float half(float x) { return x / 2; } static float third(float x) { return static_cast<float>(x / 3.1L); } };
  float (*step)(float) = v.empty() ? steps::third : steps::half;
  static thread_local float own = 1;
  // MISTAKE_BESIDE_A_GUESS: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: the thread_local variable
  ferry::parallel_for(v.size(), [&](size_t i) { v[i] = step(v[i]); v[i] += own; });
#endif
#ifdef GROUP_SUM
  // GROUP_SUM: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: all items update this variable at once{{.*}}'reduce'
  ferry::parallel_groups(1, [&](auto g) { float sum = 0; g.parallel_for(9, [&](size_t i) { sum += v[i]; }); v[0] = sum; });
#endif
#ifdef STREAM
  // STREAM: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: 'std::{{.*}}' cannot run on a device
  ferry::parallel_for(v.size(), [&](size_t i) { std::cout << v[i]; });
#endif
#ifdef PRINT_FORMAT
  const std::string format = "%f";
  // PRINT_FORMAT: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: the format of 'printf' must be a constant
  ferry::parallel_for(1, [&](size_t) { std::printf(format.c_str(), v[0]); });
#endif
#ifdef PRINT_RESULT
  // PRINT_RESULT: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: the result of 'printf' is not known
  ferry::parallel_for(1, [&](size_t) { v[0] = std::printf("text"); });
#endif
#ifdef PRINT_CONVERSION
  // PRINT_CONVERSION: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: 'printf' cannot do '%n'
  ferry::parallel_for(1, [](size_t) { int n; std::printf("%n", &n); });
#endif
#ifdef PRINT_ARGUMENT
  // PRINT_ARGUMENT: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: 'printf' has no argument that suits '%s'
  ferry::parallel_for(1, [](size_t i) { std::printf("%s", i); });
#endif
#ifdef VARIADIC
  struct list { static int first(int n, ...) { va_list all; va_start(all, n); n = va_arg(all, int); va_end(all); return n; } };
  // VARIADIC: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}} takes a variable number of arguments
  ferry::parallel_for(1, [&](size_t) { v[0] = list::first(1, 2); });
#endif
#ifdef LATE_STATIC
  // LATE_STATIC: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: a static variable that is initialised at run time
  ferry::parallel_for(1, [&](size_t i) { static const size_t first = i; v[0] = first; });
#endif
#ifdef UNKNOWN_TARGET
  extern short (*hook)(char, double);
  // UNKNOWN_TARGET: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: no function that this call could reach is visible
  ferry::parallel_for(1, [&](size_t) { v[0] = hook(1, 2); });
#endif
#ifdef HOST_INSTRUCTION
  // HOST_INSTRUCTION: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: the host's instruction 'llvm.x86.rdtsc'
  ferry::parallel_for(1, [&](size_t) { v[0] = __builtin_ia32_rdtsc(); });
#endif
#ifdef COMPUTED_GOTO
  // COMPUTED_GOTO: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: a computed 'goto'
  ferry::parallel_for(9, [&](size_t i) { void* to[] = {&&one, &&two}; goto* to[i % 2]; one: v[i] = 1; two: v[i] += 2; });
#endif
#ifdef WIDE_ATOMIC
  std::vector<__int128> wide(1);
  // WIDE_ATOMIC: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: an atomic of more than 64 bits
  ferry::parallel_for(9, [&](size_t) { __atomic_fetch_add(&wide[0], 1, __ATOMIC_RELAXED); });
#endif
#ifdef MISPLACED_PER_ITEM
  // MISPLACED_PER_ITEM: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: 'group' and 'per_item' work only inside
  ferry::parallel_for(9, [&](size_t i) { ferry::per_item<float, 9> own; v[i] = own(i); });
#endif
#ifdef RECURSIVE_GROUP
  // RECURSIVE_GROUP: refused.cpp:[[@LINE+1]]:{{[0-9]+}}: error: a group's parallel loop cannot be inside a recursion
  const auto halve = [&](auto& self, ferry::group<1> g, size_t n) -> void { g.parallel_for(n, [&](size_t i) { v[i] /= 2; }); if (n != 0) self(self, g, n / 2); };
  ferry::parallel_groups(1, [&](auto g) { halve(halve, g, v.size()); });
#endif
#ifdef MANY_OBJECTS
  // MANY_OBJECTS: refused.cpp:[[@LINE+2]]:{{[0-9]+}}: error: this kernel uses more separate pieces of memory than a device takes
  const auto clear_all = []<size_t... N>(size_t i, std::index_sequence<N...>) { ((cells<N>[i] = 0), ...); };
  ferry::parallel_for(9, [&](size_t i) { clear_all(i, std::make_index_sequence<130>{}); });
#endif
#ifdef NO_PLUGIN
  // NO_PLUGIN: error: {{.*}}plugin did not run{{.*}}-fplugin=
  ferry::parallel_for(v.size(), [&](size_t i) { v[i] = 1; });
#endif
}
