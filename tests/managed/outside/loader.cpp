// Knows nothing of Ferry: loader LIBRARY CASE...
#include "cases.hpp"

#include <dlfcn.h>

int main(int argc, char** argv) {
  static int* const array = static_cast<int*>(std::calloc(cell_count, sizeof(int)));
  void* const library = dlopen(argv[1], RTLD_NOW);
  CHECK(library != nullptr);
  const auto run = reinterpret_cast<decltype(&run_case)>(dlsym(library, "run_case"));
  for (int i = 2; i < argc; ++i) {
    const int status = run(argv[i], array);
    std::printf("%s gave %d, and the caller has %d\n", argv[i], status, array[0]);
  }
  CHECK(dlclose(library) == 0);
}
