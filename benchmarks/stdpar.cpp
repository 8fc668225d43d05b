// The standard's algorithms over plain vectors, with ferry-stdpar: beside Thrust's, and beside one host thread.
#include "stdpar.hpp"
#include "harness.hpp"

#include <cmath>
#include <execution>

namespace {

using by_cuda::word;
using std::execution::par_unseq;
using words = std::vector<word>;

constexpr auto is_odd = [](word x) { return x % 2 != 0; };

std::size_t run_standard(standard_algorithm which, words& a, const words& b, words& out) {
  const auto first = a.begin(), last = a.end(), to = out.begin();
  switch (which) {
  case standard_algorithm::sort: std::sort(par_unseq, first, last); return a.size();
  case standard_algorithm::nth_element:
    std::nth_element(par_unseq, first, first + std::ssize(a) / 2, last);
    return a.size();
  case standard_algorithm::reduce: return std::reduce(par_unseq, first, last);
  case standard_algorithm::inclusive_scan: return std::inclusive_scan(par_unseq, first, last, to) - to;
  case standard_algorithm::exclusive_scan: return std::exclusive_scan(par_unseq, first, last, to, word{0}) - to;
  case standard_algorithm::copy_if: return std::copy_if(par_unseq, first, last, to, is_odd) - to;
  case standard_algorithm::partition: return std::partition(par_unseq, first, last, is_odd) - first;
  case standard_algorithm::find: return std::find(par_unseq, first, last, absent_word) - first;
  case standard_algorithm::unique: return std::unique(par_unseq, first, last) - first;
  case standard_algorithm::merge: return std::merge(par_unseq, first, last, b.begin(), b.end(), to) - to;
  case standard_algorithm::set_intersection:
    return std::set_intersection(par_unseq, first, last, b.begin(), b.end(), to) - to;
  }
  return 0;
}

/// Which elements of which range both sides must leave the same.
std::span<const word> outcome(standard_algorithm which, const words& a, const words& out, std::size_t count) {
  using enum standard_algorithm;
  if (which == reduce || which == find || which == partition) return {};
  if (which == nth_element) return std::span(a).subspan(count / 2, 1);
  return std::span(which == sort || which == unique ? a : out).first(count);
}

void beside_thrust() {
  constexpr int size = 1 << 26;
  constexpr const char* names[] = {"sort",      "nth_element", "reduce", "inclusive_scan", "exclusive_scan",  "copy_if",
                                   "partition", "find",        "unique", "merge",          "set_intersection"};
  words source(size), a(size), b(size), out(2UL * size), their_a(size), their_out(out.size());
  std::mt19937 random;
  std::ranges::generate(source, [&] { return random() % absent_word; });
  const std::vector<by_cuda::array<word>> arrays = cuda_copies({&source, &a, &b, &out});
  double log_sum = 0;
  for (std::size_t row = 0; row < std::size(names); ++row) {
    const auto which = static_cast<standard_algorithm>(row);
    if (which == standard_algorithm::unique)
      for (auto [values, theirs] : {std::pair{&source, arrays[0].data()}, {&b, arrays[2].data()}}) {
        // About a third of them are repeats.
        std::ranges::generate(*values, [&] { return random() % size; });
        std::sort(par_unseq, values->begin(), values->end());
        by_cuda::copy(theirs, words(*values).data(), size * sizeof(word));
      }
    std::size_t result = 0, their_result = 0;
    contender own = with_ferry([&] { result = run_standard(which, a, b, out); });
    own.prepare = [&] {
      std::copy(par_unseq, source.begin(), source.end(), a.begin());
      ferry::default_queue().wait();
    };
    const contender thrust{
        "Thrust",
        [&] { their_result = by_cuda::run_thrust(which, arrays[1].data(), arrays[2].data(), arrays[3].data(), size); },
        by_cuda::wait,
        [&] {
          by_cuda::copy(arrays[1].data(), arrays[0].data(), size * sizeof(word));
          by_cuda::wait();
        }};
    log_sum += std::log(compare(names[row], {own, thrust}, 1));
    by_cuda::copy(their_a.data(), arrays[1].data(), size * sizeof(word));
    by_cuda::copy(their_out.data(), arrays[3].data(), their_out.size() * sizeof(word));
    require(result == their_result &&
                std::ranges::equal(outcome(which, a, out, result), outcome(which, their_a, their_out, result)),
            names[row]);
    if (which == standard_algorithm::partition) require(std::ranges::is_partitioned(a, is_odd), names[row]);
  }
  std::printf("geometric mean %.3f\n", std::exp(log_sum / std::size(names)));
}

/// The host writes the input before each call, and reads the output after it.
void beside_one_thread() {
  for (std::size_t size = 1 << 12; size <= 1 << 20; size *= 4) {
    std::vector<float> in(size), out(size);
    const auto contender_for = [&](const char* name, auto... policy) {
      return contender{
          name,
          [&in, &out, policy...] {
            std::transform(policy..., in.begin(), in.end(), out.begin(),
                           [](float x) { return std::exp(x) / (1 + x * x); });
          },
          [&] { require(std::abs(std::reduce(out.begin(), out.end(), 0.0) / size - 1) < 1e-3, "transform"); },
          [&] { std::ranges::fill(in, 0.f); }};
    };
    compare(("a round trip of " + std::to_string(size)).c_str(),
            {contender_for("Ferry", par_unseq), contender_for("serial")}, 1);
  }
}

void benchmark() {
  setenv("FERRY_STDPAR", "device", 1);
  beside_one_thread();
  if (use_cuda()) beside_thrust();
}

} // namespace

int main() { return run_benchmark(benchmark); }
