// The cost of a launch with three buffers, and the runtime's memory over a million of them.
#include "harness.hpp"
#include "raw_opencl.hpp"

#include <malloc.h>

namespace {

constexpr const char* source = R"(
__kernel void add(__global uint* sum, __global const uint* a, __global const uint* b) {
  const size_t i = get_global_id(0);
  sum[i] += a[i] + b[i];
})";

void benchmark() {
  constexpr std::size_t n = 256;
  const std::vector<unsigned> zeros(n, 0), ones(n, 1);
  // Two targets in turn, so that each launch has to set an argument.
  ferry::buffer<unsigned> sums[] = {ferry::buffer(zeros), ferry::buffer(zeros)};
  const ferry::buffer<unsigned> a(ones), b(ones);
  unsigned launches = 0, raw_launches = 0;
  const auto launch = [&] {
    auto& sum = sums[launches++ % 2];
    ferry::parallel_for(n, [&](std::size_t i) { sum[i] += a[i] + b[i]; });
  };
  raw_opencl cl(source);
  cl_kernel kernel = cl.kernel("add");
  cl_mem cl_sums[] = {cl.buffer(zeros), cl.buffer(zeros)}, cl_a = cl.buffer(ones), cl_b = cl.buffer(ones);
  const std::vector<contender> contenders{
      with_ferry(launch),
      {"OpenCL C", [&] { cl.run(kernel, n, 0, cl_sums[raw_launches++ % 2], cl_a, cl_b); }, [&] { cl.wait(); }}};
  compare("pipelined launch", contenders, 4000);
  compare("launch and wait", waiting(contenders), 500);

  std::printf("heap in use, in KiB, after each 200,000 launches:");
  for (int thousands = 1; thousands <= 1000; ++thousands) {
    for (int i = 0; i < 1000; ++i) launch();
    ferry::default_queue().wait();
    if (thousands % 200 == 0) std::printf(" %zu", (mallinfo2().uordblks + mallinfo2().hblkhd) >> 10);
  }
  std::printf("\n");
  require(sums[0].to_vector() == std::vector(n, launches) &&
              cl.read<unsigned>(cl_sums[1], n) == std::vector(n, raw_launches),
          "the sums");
}

} // namespace

int main() { return run_benchmark(benchmark); }
