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

/// Both sides add to `targets` buffers in turn, so that each launch has to set an argument.
class sums {
public:
  static constexpr std::size_t n = 256;

  explicit sums(std::size_t targets) {
    const std::vector<unsigned> zeros(n, 0);
    while (targets_.size() < targets) {
      targets_.emplace_back(zeros);
      cl_targets_.push_back(cl_.buffer(zeros));
    }
  }

  void launch() {
    auto& sum = targets_[launches_++ % targets_.size()];
    const auto &a = a_, &b = b_;
    ferry::parallel_for(n, [&](std::size_t i) { sum[i] += a[i] + b[i]; });
  }
  contender by_ferry() {
    return with_ferry([this] { launch(); });
  }
  contender by_hand() {
    return {"OpenCL C",
            [this] { cl_.run(kernel_, n, 0, cl_targets_[cl_launches_++ % cl_targets_.size()], cl_a_, cl_b_); },
            [this] { cl_.wait(); }};
  }

  void check() {
    const auto expected = [&](std::size_t launches, std::size_t target) {
      return std::vector(n, static_cast<unsigned>(2 * ((launches + targets_.size() - 1 - target) / targets_.size())));
    };
    for (std::size_t i = 0; i < targets_.size(); ++i)
      require(targets_[i].to_vector() == expected(launches_, i) &&
                  cl_.read<unsigned>(cl_targets_[i], n) == expected(cl_launches_, i),
              "the sums");
  }

private:
  std::vector<unsigned> ones_ = std::vector<unsigned>(n, 1);
  ferry::buffer<unsigned> a_{ones_}, b_{ones_};
  std::vector<ferry::buffer<unsigned>> targets_;
  raw_opencl cl_{source};
  cl_kernel kernel_ = cl_.kernel("add");
  cl_mem cl_a_ = cl_.buffer(ones_), cl_b_ = cl_.buffer(ones_);
  std::vector<cl_mem> cl_targets_;
  std::size_t launches_ = 0, cl_launches_ = 0;
};

void benchmark() {
  // On a CPU, a launch's cost can double from one batch to the next.
  constexpr int rounds = 101;
  sums few(2), many(256);
  compare("pipelined launch", {few.by_ferry(), few.by_hand()}, 4000, 1, rounds);
  compare("  over 256 targets", {many.by_ferry(), many.by_hand()}, 4000, 1, rounds);
  compare("  OpenCL C beside itself", {few.by_hand(), few.by_hand()}, 4000, 1, rounds);
  compare("launch and wait", waiting({few.by_ferry(), few.by_hand()}), 500, 1, rounds);

  std::printf("heap in use, in KiB, after each 200,000 launches:");
  for (int thousands = 1; thousands <= 1000; ++thousands) {
    for (int i = 0; i < 1000; ++i) (thousands % 2 == 0 ? few : many).launch();
    ferry::default_queue().wait();
    if (thousands % 200 == 0) std::printf(" %zu", (mallinfo2().uordblks + mallinfo2().hblkhd) >> 10);
  }
  std::printf("\n");
  few.check();
  many.check();
}

} // namespace

int main() { return run_benchmark(benchmark); }
