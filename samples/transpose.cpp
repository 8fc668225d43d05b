// A tiled transpose.
#include "transpose.hpp"
#include "sample.hpp"

int main() {
  return run_sample("A tiled transpose", [] {
    constexpr std::size_t rows = 100, columns = 171;
    const auto in = random_numbers<float>(rows * columns, 1000);
    std::vector<float> out(in.size());
    transpose(in, out, rows, columns);
    return out == transpose_on_host(in, rows, columns);
  });
}
