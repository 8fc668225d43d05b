// The group-scope samples and a dot product, beside the same algorithms written by hand.
#include "../samples/matrix_product.hpp"
#include "../samples/motion_search.hpp"
#include "../samples/sample.hpp"
#include "../samples/transpose.hpp"
#include "harness.hpp"
#include "raw_opencl.hpp"

#include <numeric>

namespace {

constexpr const char* barrier_style_search = R"(
__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void search(__global const uchar* restrict frame, __global const uchar* restrict next, __global int* restrict shifts, int blocks, int reach) {
  __local int sums[256];
  const size_t me = get_local_id(0), block = get_group_id(0), side = blocks * 16 + reach;
  const size_t at = (block / blocks * 16 + me / 16) * side + block % blocks * 16 + me % 16;
  const int target = next[at];
  int least = INT_MAX, best = 0;
  for (int dy = 0; dy < reach; ++dy)
    for (int dx = 0; dx < reach; ++dx) {
      const int difference = target - frame[at + dy * side + dx];
      sums[me] = difference * difference;
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int step = 128; step != 0; step /= 2) {
        if (me < step) sums[me] += sums[me + step];
        barrier(CLK_LOCAL_MEM_FENCE);
      }
      if (sums[0] < least) least = sums[0], best = dy * reach + dx;
      barrier(CLK_LOCAL_MEM_FENCE);
    }
  if (me == 0) shifts[block] = best;
})";

void time_motion_search(bool on_gpu) {
  const motion_problem p{on_gpu ? 128 : 16, 16};
  const auto frame = random_numbers<std::uint8_t>(p.side() * p.side(), 256, 1),
             next = random_numbers<std::uint8_t>(frame.size(), 256, 2);
  const std::vector<int> expected = motion_search_on_host(p, frame, next), blank(expected.size(), -1);
  const ferry::buffer own_frame(frame), own_next(next);
  ferry::buffer shifts(blank);
  raw_opencl cl(barrier_style_search);
  cl_kernel kernel = cl.kernel("search");
  cl_mem cl_frame = cl.buffer(frame), cl_next = cl.buffer(next), cl_shifts = cl.buffer(blank);
  std::vector<contender> contenders{
      with_ferry([&] { motion_search(p, own_frame, own_next, shifts); }),
      {"OpenCL C", [&] { cl.run(kernel, expected.size() * 256, 256, cl_frame, cl_next, cl_shifts, p.blocks, p.reach); },
       [&] { cl.wait(); }}};
  const auto frames = cuda_copies({&frame, &next});
  const auto results = cuda_copies({&blank});
  if (!frames.empty())
    contenders.push_back(with_cuda(
        [&] { by_cuda::motion_search(frames[0].data(), frames[1].data(), results[0].data(), p.blocks, p.reach); }));
  compare("motion search", contenders, 3);
  require(shifts.to_vector() == expected && cl.read<int>(cl_shifts, expected.size()) == expected &&
              (results.empty() || results[0].to_vector() == expected),
          "motion search");
}

void time_transpose() {
  constexpr std::size_t side = 16384;
  const auto host = random_numbers<float>(side * side, 1000);
  const ferry::buffer in(host);
  ferry::buffer<float> out(host.size());
  const auto arrays = cuda_copies({&host, &host});
  compare("transpose", {with_ferry([&] { transpose(in, out, side, side); }), with_cuda([&] {
                          by_cuda::transpose(arrays[0].data(), arrays[1].data(), side, side);
                        })},
          20);
  const std::vector<float> expected = transpose_on_host(host, side, side);
  require(out.to_vector() == expected && arrays[1].to_vector() == expected, "transpose");
}

void time_matrix_product() {
  constexpr int n = 4096;
  const auto host_a = random_numbers<float>(n * n, 16, 1), host_b = random_numbers<float>(n * n, 16, 2);
  const ferry::buffer a(host_a), b(host_b);
  ferry::buffer<float> c(a.size());
  const auto arrays = cuda_copies({&host_a, &host_b, &host_b});
  compare("matrix product", {with_ferry([&] { matrix_product(a, b, c, n); }), with_cuda([&] {
                               by_cuda::matrix_product(arrays[0].data(), arrays[1].data(), arrays[2].data(), n);
                             })},
          5);
  const std::vector<float> found = c.to_vector();
  require(found == arrays[2].to_vector(), "matrix product");
  for (std::size_t i = 0; i < found.size(); i += 4099)
    require(found[i] == product_element(host_a, host_b, n, i), "matrix product");
}

void time_dot_product() {
  constexpr std::size_t n = std::size_t{1} << 27;
  const auto host_a = random_numbers<double>(n, 1000, 1), host_b = random_numbers<double>(n, 1000, 2);
  const std::vector<double> partials(by_cuda::dot_partials);
  const ferry::buffer a(host_a), b(host_b);
  const auto arrays = cuda_copies({&host_a, &host_b, &partials});
  double own = 0, theirs = 0;
  compare("dot product",
          {with_ferry([&] {
             own = ferry::parallel_reduce(n, 0.0, std::plus<>{}, [&](std::size_t i) { return a[i] * b[i]; });
           }),
           with_cuda([&] { theirs = by_cuda::dot(arrays[0].data(), arrays[1].data(), arrays[2].data(), n); })},
          20);
  require(own == theirs && own == std::inner_product(host_a.begin(), host_a.end(), host_b.begin(), 0.0), "dot product");
}

void benchmark() {
  time_motion_search(ferry::default_device().is_gpu());
  if (!use_cuda()) {
    std::puts("The other rows have only CUDA baselines, which cannot run here.");
    return;
  }
  time_transpose();
  time_matrix_product();
  time_dot_product();
}

} // namespace

int main() { return run_benchmark(benchmark); }
