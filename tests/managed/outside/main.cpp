#include "cases.hpp"

int main(int, char** argv) {
  int* const array = static_cast<int*>(std::calloc(cell_count, sizeof(int)));
  const int status = run_case(argv[1], array);
  std::free(array);
  return status;
}
