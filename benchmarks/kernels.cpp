// Plain lambdas beside the same bodies in CUDA. Without CUDA, smaller problems are timed alone.
#include "kernels.hpp"
#include "../samples/sample.hpp"
#include "harness.hpp"

namespace {

using std::size_t;

/// The same values on the host, on Ferry's device and, if it is in use, on CUDA's.
template <class T> struct input {
  explicit input(std::vector<T> values) : host(std::move(values)), own(host), copies(cuda_copies({&host})) {}
  T* cuda() const { return copies[0].data(); }

  std::vector<T> host;
  ferry::buffer<T> own;
  std::vector<by_cuda::array<T>> copies;
};

void benchmark() {
  const bool large = ferry::default_device().is_gpu();
  const size_t most = size_t{1} << (large ? 28 : 23);
  const input first(random_numbers<float>(most, 1000, 1)), second(random_numbers<float>(most, 1000, 2));
  input result(std::vector<float>(most, -1));
  const float *a = first.own.data(), *b = second.own.data(), *host_a = first.host.data(), *host_b = second.host.data();
  float* out = result.own.data();

  std::vector<double> speeds;
  // Checks a spread of the `count` results, and the last, against the host.
  const auto row = [&](const char* name, size_t count, auto own, auto cuda, auto expected) {
    std::vector<contender> contenders{with_ferry(own)};
    if (use_cuda()) contenders.push_back(with_cuda(cuda));
    speeds.push_back(compare(name, contenders, large ? 10 : 2));
    for (size_t who = 0; who < contenders.size(); ++who) {
      if (who == 0)
        ferry::copy(result.own.subspan(0, count), result.host);
      else
        by_cuda::copy(result.host.data(), result.cuda(), count * sizeof(float));
      for (size_t i = (count - 1) % 1021; i < count; i += 1021)
        require(std::abs(result.host[i] - expected(i)) <= 1e-3F * (1 + std::abs(expected(i))), name);
    }
  };

  float factor = 3;
  row(
      "float triad", most, [&] { ferry::parallel_for(most, [&](size_t i) { out[i] = body::triad(i, a, b, factor); }); },
      [&] { by_cuda::triad(result.cuda(), first.cuda(), second.cuda(), factor, most); },
      [&](size_t i) { return body::triad(i, host_a, host_b, factor); });

  size_t n = 200, count = n * (large ? 409600 : 8192);
  row(
      "16-tap filter", count, [&] { ferry::parallel_for(count, [&](size_t i) { out[i] = body::filter(i, a, b, n); }); },
      [&] { by_cuda::filter(result.cuda(), first.cuda(), second.cuda(), n, count); },
      [&](size_t i) { return body::filter(i, host_a, host_b, n); });

  n = large ? 16000 : 2000;
  row(
      "2-D stencil", n * n,
      [&] {
        ferry::parallel_for(ferry::extent{n, n},
                            [&](size_t y, size_t x) { out[y * n + x] = body::heat(y, x, a, n + 2); });
      },
      [&] { by_cuda::heat(result.cuda(), first.cuda(), n); },
      [&](size_t i) { return body::heat(i / n, i % n, host_a, n + 2); });

  n = large ? 512 : 128;
  row(
      "3-D wave stencil", n * n * n,
      [&] {
        ferry::parallel_for(ferry::extent{n, n, n}, [&](size_t z, size_t y, size_t x) {
          out[(z * n + y) * n + x] = body::wave(z, y, x, a, b, n);
        });
      },
      [&] { by_cuda::wave(result.cuda(), first.cuda(), second.cuda(), n); },
      [&](size_t i) { return body::wave(i / n / n, i / n % n, i % n, host_a, host_b, n); });

  // Rows of 4 to 12 entries within a band.
  n = most / 32;
  std::vector<int> row_starts{0};
  for (const int length : random_numbers<int>(n, 9)) row_starts.push_back(row_starts.back() + 4 + length);
  std::vector<int> places = random_numbers<int>(row_starts.back(), 4096);
  for (size_t k = 0; k < places.size(); ++k) places[k] += static_cast<int>(k / 8);
  const input starts(std::move(row_starts)), columns(std::move(places));
  row(
      "sparse matrix-vector", n,
      [&] {
        ferry::parallel_for(
            n, [&](size_t i) { out[i] = body::sparse_row(i, starts.own.data(), columns.own.data(), a, b); });
      },
      [&] { by_cuda::sparse_product(result.cuda(), starts.cuda(), columns.cuda(), first.cuda(), second.cuda(), n); },
      [&](size_t i) { return body::sparse_row(i, starts.host.data(), columns.host.data(), host_a, host_b); });

  n = large ? 65536 : 2048;
  std::vector<body::particle> cloud(n);
  for (size_t i = 0; i < n; ++i) cloud[i] = {host_a[2 * i], host_a[2 * i + 1], host_b[2 * i], host_b[2 * i + 1]};
  const input particles(std::move(cloud));
  row(
      "n-body", n, [&] { ferry::parallel_for(n, [&](size_t i) { out[i] = body::pull(i, particles.own.data(), n); }); },
      [&] { by_cuda::pull(result.cuda(), particles.cuda(), n); },
      [&](size_t i) { return body::pull(i, particles.host.data(), n); });

  n = most / 4;
  float years = 2, rate = 0.03F, volatility = 0.3F;
  row(
      "option pricing", n,
      [&] { ferry::parallel_for(n, [&](size_t i) { out[i] = body::call_price(i, a, b, years, rate, volatility); }); },
      [&] { by_cuda::call_prices(result.cuda(), first.cuda(), second.cuda(), years, rate, volatility, n); },
      [&](size_t i) { return body::call_price(i, host_a, host_b, years, rate, volatility); });

  n = 1000;
  row(
      "row and column broadcast", most,
      [&] { ferry::parallel_for(most, [&](size_t i) { out[i] = body::broadcast(i, a, b, b, n); }); },
      [&] { by_cuda::broadcast(result.cuda(), first.cuda(), second.cuda(), second.cuda(), n, most); },
      [&](size_t i) { return body::broadcast(i, host_a, host_b, host_b, n); });

  double logarithms = 0;
  for (const double speed : speeds) logarithms += std::log(speed);
  if (use_cuda())
    std::printf("geometric mean of the speeds: %.3f\n", std::exp(logarithms / static_cast<double>(speeds.size())));
}

} // namespace

int main() { return run_benchmark(benchmark); }
