// Copy, scale, add and triad over arrays of doubles.
#include "../samples/sample.hpp"
#include "harness.hpp"
#include "raw_opencl.hpp"

namespace {

constexpr const char* source = R"(
#define KERNEL(name, value)                                                                                       \
  __kernel void name(__global double* restrict out, __global const double* restrict a,                            \
                     __global const double* restrict b, double factor) {                                          \
    const size_t i = get_global_id(0);                                                                            \
    out[i] = value;                                                                                               \
  }
KERNEL(copy, a[i])
KERNEL(scale, factor * a[i])
KERNEL(add, a[i] + b[i])
KERNEL(triad, a[i] + factor * b[i])
)";

void benchmark() {
  const std::size_t n = std::size_t{1} << (ferry::default_device().is_gpu() ? 27 : 24);
  const auto host_a = random_numbers<double>(n, 1000, 1), host_b = random_numbers<double>(n, 1000, 2);
  double factor = 3;
  const ferry::buffer<double> a(host_a), b(host_b);
  ferry::buffer<double> out(n);
  const std::function<void()> kernels[] = {
      [&] { ferry::parallel_for(n, [&](std::size_t i) { out[i] = a[i]; }); },
      [&] { ferry::parallel_for(n, [&](std::size_t i) { out[i] = factor * a[i]; }); },
      [&] { ferry::parallel_for(n, [&](std::size_t i) { out[i] = a[i] + b[i]; }); },
      [&] { ferry::parallel_for(n, [&](std::size_t i) { out[i] = a[i] + factor * b[i]; }); }};

  raw_opencl cl(source);
  cl_mem cl_a = cl.buffer(host_a), cl_b = cl.buffer(host_b), cl_out = cl.buffer(host_b);
  const std::vector<by_cuda::array<double>> arrays = cuda_copies({&host_a, &host_b, &host_b});
  constexpr const char* names[] = {"copy", "scale", "add", "triad"};
  for (int kind = 0; kind < 4; ++kind) {
    cl_kernel kernel = cl.kernel(names[kind]);
    std::vector<contender> contenders{
        with_ferry(kernels[kind]),
        {"OpenCL C", [&] { cl.run(kernel, n, 0, cl_out, cl_a, cl_b, factor); }, [&] { cl.wait(); }}};
    if (!arrays.empty())
      contenders.push_back(
          with_cuda([&] { by_cuda::stream(kind, arrays[2].data(), arrays[0].data(), arrays[1].data(), factor, n); }));
    compare(names[kind], contenders, ferry::default_device().is_gpu() ? 20 : 3);

    std::vector<double> expected(n);
    for (std::size_t i = 0; i < n; ++i)
      expected[i] = (kind == 1 ? factor : 1) * host_a[i] + (kind == 3 ? factor : kind == 2) * host_b[i];
    require(out.to_vector() == expected && cl.read<double>(cl_out, n) == expected &&
                (arrays.empty() || arrays[2].to_vector() == expected),
            names[kind]);
  }
}

} // namespace

int main() { return run_benchmark(benchmark); }
