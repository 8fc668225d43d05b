// One call of each kind of kernel, for every driver. Nothing here names Ferry.
#include <algorithm>
#include <cstdio>
#include <execution>
#include <numeric>
#include <ranges>
#include <vector>

int main() {
  using std::execution::par, std::execution::par_unseq;
  constexpr int count = 3000, kinds = 100;
  int* const first = new int[count];
  const auto indices = std::views::iota(0, count);
  std::for_each(par_unseq, indices.begin(), indices.end(), [=](int i) { first[i] = i * 7 % kinds; });
  const int sum = std::reduce(par, first, first + count);
  std::sort(par, first, first + count);
  std::vector<int> distinct(first, std::unique(par, first, first + count));
  std::inclusive_scan(par, distinct.begin(), distinct.end(), first);
  std::printf("%zu kinds, which add up to %d of %d\n", distinct.size(), first[kinds - 1], sum);
  const bool is_right = distinct.size() == kinds && first[kinds - 1] == 4950 && sum == 148500;
  delete[] first;
  return is_right ? 0 : 1;
}
