// Ordinary C++ in kernels: the path tracer, and a vector in each item. The baseline is CUDA on its GPUs, and elsewhere
// the host device.
#include "language.hpp"
#include "harness.hpp"

#include "../samples/path_tracer/scene.hpp"

namespace {

contender on_host(std::function<void()> enqueue) {
  return {"host", std::move(enqueue), [] {}};
}

/// A last bit can send a ray elsewhere, so some pixels differ.
bool are_alike(const std::vector<vec3>& first, const std::vector<vec3>& second) {
  double error = 0;
  for (std::size_t i = 0; i < first.size(); ++i) error += std::sqrt(dot(first[i] - second[i], first[i] - second[i]));
  return error / static_cast<double>(first.size()) < 0.01;
}

void path_tracer(int width, int samples) {
  const std::vector<ball> balls = lay_out_balls();
  const std::shared_ptr<shape> world = make_world(balls);
  const camera view(width, width * 9 / 16);
  std::vector<vec3> expected(static_cast<std::size_t>(view.width) * view.height);
  ferry::buffer<vec3> pixels(expected.size());
  const auto trace = [&](ferry::queue& q, std::span<vec3> out) {
    ferry::parallel_for(q, ferry::extent(view.height, view.width), [&, out](int y, int x) {
      out[y * view.width + x] = colour_of_pixel(*world, view, x, y, samples);
    });
  };
  ferry::queue host(ferry::host_device());
  const contender own = with_ferry([&] { trace(ferry::default_queue(), pixels); });
  if (use_cuda()) {
    const by_cuda::array<ball> cuda_balls(balls);
    const by_cuda::array<vec3> cuda_pixels(expected);
    const std::shared_ptr<void> cuda_world = by_cuda::make_world(cuda_balls.data(), static_cast<int>(balls.size()));
    compare("path tracer",
            {own, with_cuda([&] { by_cuda::trace(cuda_pixels.data(), cuda_world.get(), view, samples); })}, 1, 1, 7);
    expected = cuda_pixels.to_vector();
  } else {
    compare("path tracer", {own, on_host([&] { trace(host, expected); })}, 1, 1, 7);
  }
  require(are_alike(pixels.to_vector(), expected), "the picture");
}

void small_vectors(int n) {
  std::vector<std::uint32_t> expected(n);
  ferry::buffer<std::uint32_t> sums(n);
  const auto fill = [&](ferry::queue& q, std::span<std::uint32_t> out) {
    ferry::parallel_for(q, n, [out](std::uint32_t i) {
      std::vector<std::uint32_t> digits;
      for (std::uint32_t rest = number_for(i); rest != 0; rest /= 10) digits.push_back(rest % 10);
      std::uint32_t sum = 0;
      for (std::size_t place = 0; place < digits.size(); ++place) sum += digits[place] * (digits.size() - place);
      out[i] = sum;
    });
  };
  ferry::queue host(ferry::host_device());
  const contender own = with_ferry([&] { fill(ferry::default_queue(), sums); });
  if (use_cuda()) {
    const by_cuda::array<std::uint32_t> cuda_sums(expected);
    compare("a vector in each item", {own, with_cuda([&] { by_cuda::sum_digits(cuda_sums.data(), n); })}, 1, 1, 3);
    expected = cuda_sums.to_vector();
  } else {
    compare("a vector in each item", {own, on_host([&] { fill(host, expected); })}, 1, 1, 7);
  }
  require(sums.to_vector() == expected, "the sums of digits");
}

void benchmark() {
  const bool is_gpu = ferry::default_device().is_gpu();
  path_tracer(is_gpu ? 1920 : 320, is_gpu ? 16 : 4);
  small_vectors(1 << 20);
}

} // namespace

int main() { return run_benchmark(benchmark); }
