// Needs the package ferry-managed: the kernel follows a pointer that it loads, from one block of the heap to another.
#include <ferry/ferry.hpp>

#include <cstdio>

#ifndef FERRY_MANAGED
#error "the package's flags are missing"
#endif

int main() {
  int** const rows = new int*[2]{new int(1), new int(2)};
  ferry::parallel_for(2, [rows](std::size_t i) { *rows[i] *= 10; });
  std::printf("the rows hold %d and %d\n", *rows[0], *rows[1]);
}
