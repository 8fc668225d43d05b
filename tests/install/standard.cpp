// Needs the package ferry-stdpar to run on a device.
#include <algorithm>
#include <cstdio>
#include <execution>
#include <vector>

int main() {
  std::vector<int> cells(100);
  std::fill(std::execution::par, cells.begin(), cells.end(), 7);
  std::printf("the cells hold %d\n", cells.back());
}
