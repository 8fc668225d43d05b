// Plain vectors and pointers under ferry-managed, beside buffers and beside CUDA's managed memory.
#include "managed.hpp"
#include "harness.hpp"

#include <atomic>
#include <cmath>

namespace {

using std::size_t;
using std::uint32_t;

template <class T> std::shared_ptr<T[]> cuda_managed(size_t n) {
  return std::static_pointer_cast<T[]>(use_cuda() ? by_cuda::allocate_managed(n * sizeof(T)) : nullptr);
}

template <class T> std::shared_ptr<T[]> cuda_managed(const std::vector<T>& values) {
  std::shared_ptr<T[]> copy = cuda_managed<T>(values.size());
  if (copy) std::ranges::copy(values, copy.get());
  return copy;
}

/// `run` and `prepare` are told whether to prefetch.
std::vector<contender> beside_cuda(const contender& own, auto run, auto prepare) {
  if (!use_cuda()) return {own};
  return {own,
          {"CUDA", [=] { run(false); }, by_cuda::wait, [=] { prepare(false); }},
          {"prefetching", [=] { run(true); }, by_cuda::wait, [=] { prepare(true); }}};
}

template <class Cells> void relax(Cells& now, Cells& next, size_t side) {
  ferry::parallel_for(ferry::extent{side - 2, side - 2}, [&](size_t y, size_t x) {
    const size_t at = (y + 1) * side + x + 1;
    next[at] = (now[at - 1] + now[at + 1] + now[at - side] + now[at + side]) / 4;
  });
  std::swap(now, next);
}

std::vector<float> rough_plate(size_t side) {
  std::vector<float> cells(side * side);
  for (size_t i = 0; i < cells.size(); ++i) cells[i] = static_cast<float>(i * 7919 % 101);
  return cells;
}

void stencil(size_t side, int steps) {
  std::vector<float> now = rough_plate(side), next = now;
  ferry::buffer kept_now(now), kept_next(next);
  contender buffers = with_ferry([&] { relax(kept_now, kept_next, side); });
  buffers.name = "buffers";
  compare(("stencil, " + std::to_string(side)).c_str(), {with_ferry([&] { relax(now, next, side); }), buffers}, steps);
  require(now == kept_now.to_vector(), "the stencil");
}

void stencil_with_looks(size_t side, int steps) {
  constexpr int between_looks = 10;
  const size_t middle = side * (side / 2) + side / 2;
  std::vector<float> now = rough_plate(side), next = now;
  std::shared_ptr<float[]> cuda_now[] = {cuda_managed(now), cuda_managed(now)};
  std::shared_ptr<float[]> cuda_next[] = {cuda_managed(now), cuda_managed(now)};
  double seen = 0, cuda_seen[2] = {};

  const auto by_ferry = [&] {
    for (int step = 0; step < between_looks; ++step) relax(now, next, side);
    seen += now[middle];
  };
  const auto by_cuda = [&](bool prefetches) {
    auto &from = cuda_now[prefetches], &to = cuda_next[prefetches];
    for (int step = 0; step < between_looks; ++step, std::swap(from, to))
      by_cuda::relax(to.get(), from.get(), static_cast<int>(side));
    if (prefetches) by_cuda::prefetch_to_host(&from[middle], sizeof(float));
    by_cuda::wait();
    cuda_seen[prefetches] += from[middle];
    if (prefetches) by_cuda::prefetch_to_device(&from[middle], sizeof(float));
  };
  compare(("with looks, " + std::to_string(side)).c_str(), beside_cuda(with_ferry(by_ferry), by_cuda, [](bool) {}),
          steps / between_looks, between_looks);
  require(seen > 0 && (!use_cuda() || (seen == cuda_seen[0] && seen == cuda_seen[1])), "what the host saw");
}

[[gnu::noinline]] uint32_t sum_of(const uint32_t* values, size_t n) { return std::accumulate(values, values + n, 0U); }

void whole_arrays(size_t n) {
  constexpr int rounds = 5;
  const size_t bytes = n * sizeof(uint32_t);
  const std::string size = std::to_string(bytes >> 20) + " MiB";
  std::vector<uint32_t> values(n);
  const std::shared_ptr<uint32_t[]> theirs[] = {cuda_managed<uint32_t>(n), cuda_managed<uint32_t>(n)};
  uint32_t first = 0;
  const auto check_sum = [&](const uint32_t* written) {
    require(sum_of(written, n) == static_cast<uint32_t>(first * n + n * (n - 1) / 2), "the sum");
  };

  contender host_reads = with_ferry([&] { check_sum(values.data()); });
  host_reads.prepare = [&] {
    ferry::parallel_for(n, [&, from = ++first](size_t i) { values[i] = from + static_cast<uint32_t>(i); });
    ferry::default_queue().wait();
  };
  const auto read_theirs = [&](bool prefetches) {
    if (prefetches) by_cuda::prefetch_to_host(theirs[1].get(), bytes);
    by_cuda::wait();
    check_sum(theirs[prefetches].get());
  };
  const auto number_theirs = [&](bool prefetches) {
    by_cuda::number(theirs[prefetches].get(), ++first, n);
    by_cuda::wait();
  };
  compare(("host reads " + size).c_str(), beside_cuda(host_reads, read_theirs, number_theirs), 1, 1, rounds);

  ferry::buffer<unsigned> wrong(1);
  const std::vector<unsigned> none{0};
  const auto cuda_wrong = cuda_copies({&none});
  contender kernel_reads = with_ferry([&] {
    ferry::parallel_for(n, [&](size_t i) {
      if (values[i] != first + static_cast<uint32_t>(i)) ++std::atomic_ref(wrong[0]);
    });
  });
  kernel_reads.prepare = [&] { std::iota(values.begin(), values.end(), ++first); };
  const auto check_theirs = [&](bool prefetches) {
    if (prefetches) by_cuda::prefetch_to_device(theirs[1].get(), bytes);
    by_cuda::count_wrong(cuda_wrong[0].data(), theirs[prefetches].get(), first, n);
  };
  const auto fill_theirs = [&](bool prefetches) {
    std::iota(theirs[prefetches].get(), theirs[prefetches].get() + n, ++first);
  };
  compare(("kernel reads " + size).c_str(), beside_cuda(kernel_reads, check_theirs, fill_theirs), 1, 1, rounds);
  require(wrong.to_vector()[0] == 0 && (!use_cuda() || cuda_wrong[0].to_vector()[0] == 0), "what the kernel read");
}

/// Solves for a right-hand side of ones. `times(i, p)` is row `i` of the product with `p`.
template <class Vector> double conjugate_gradients(Vector (&room)[4], int steps, auto times) {
  Vector &x = room[0], &r = room[1], &p = room[2], &q = room[3];
  const size_t n = x.size();
  ferry::parallel_for(n, [&](size_t i) { x[i] = 0, r[i] = p[i] = 1; });
  auto residual = static_cast<double>(n);
  for (int step = 0; step < steps; ++step) {
    ferry::parallel_for(n, [&](size_t i) { q[i] = times(i, p); });
    const double alpha = residual / ferry::parallel_reduce(n, 0.0, std::plus{}, [&](size_t i) { return p[i] * q[i]; });
    ferry::parallel_for(n, [&](size_t i) { x[i] += alpha * p[i], r[i] -= alpha * q[i]; });
    const double next = ferry::parallel_reduce(n, 0.0, std::plus{}, [&](size_t i) { return r[i] * r[i]; });
    const double beta = next / std::exchange(residual, next);
    ferry::parallel_for(n, [&](size_t i) { p[i] = r[i] + beta * p[i]; });
  }
  return residual;
}

struct sparse_row {
  int size;
  int* columns;
  double* values;
};

/// A 27-point stencil on a cube, with two blocks from malloc for each row.
void rows_from_malloc(int side) {
  const int n = side * side * side;
  std::vector<int> starts{0}, columns;
  std::vector<double> values;
  std::vector<sparse_row> rows;
  for (int i = 0; i < n; ++i) {
    for (int k = 0; k < 27; ++k) {
      const int x = i % side + k % 3 - 1, y = i / side % side + k / 3 % 3 - 1, z = i / side / side + k / 9 - 1;
      if (std::min({x, y, z}) < 0 || std::max({x, y, z}) >= side) continue;
      columns.push_back((z * side + y) * side + x);
      values.push_back(columns.back() == i ? 27 : -1);
    }
    const int size = static_cast<int>(columns.size()) - starts.back();
    rows.push_back({size, static_cast<int*>(std::malloc(size * sizeof(int))),
                    static_cast<double*>(std::malloc(size * sizeof(double)))});
    std::copy_n(&columns[starts.back()], size, rows.back().columns);
    std::copy_n(&values[starts.back()], size, rows.back().values);
    starts.push_back(starts.back() + size);
  }

  using plain_vector = std::vector<double>;
  using kept_vector = ferry::buffer<double>;
  plain_vector plain[] = {plain_vector(n), plain_vector(n), plain_vector(n), plain_vector(n)};
  kept_vector kept[] = {kept_vector(n), kept_vector(n), kept_vector(n), kept_vector(n)};
  const ferry::buffer kept_starts(starts), kept_columns(columns);
  const ferry::buffer kept_values(values);
  const auto by_pointers = [&](size_t i, const plain_vector& p) {
    const sparse_row row = rows[i];
    double sum = 0;
    for (int k = 0; k < row.size; ++k) sum += row.values[k] * p[row.columns[k]];
    return sum;
  };
  const auto by_offsets = [&](size_t i, const kept_vector& p) {
    double sum = 0;
    for (int k = kept_starts[i], end = kept_starts[i + 1]; k < end; ++k) sum += kept_values[k] * p[kept_columns[k]];
    return sum;
  };

  constexpr int steps = 25;
  double own = 0, theirs = 0;
  contender buffers = with_ferry([&] { theirs = conjugate_gradients(kept, steps, by_offsets); });
  buffers.name = "buffers";
  compare("conjugate gradients", {with_ferry([&] { own = conjugate_gradients(plain, steps, by_pointers); }), buffers},
          1, steps);
  require(own < n / 100.0 && std::abs(own - theirs) <= 1e-6 * theirs, "the residual");
  for (const sparse_row& row : rows) {
    std::free(row.columns);
    std::free(row.values);
  }
}

tree_node* grow_tree(const std::vector<uint32_t>& keys, auto new_node) {
  tree_node* root = nullptr;
  for (const uint32_t key : keys) {
    tree_node** place = &root;
    while (*place) place = key < (*place)->key ? &(*place)->left : &(*place)->right;
    *place = new_node();
    **place = {nullptr, nullptr, key, key * 3 + 1};
  }
  return root;
}

/// Each item looks for a key in a search tree whose nodes came in a random order. Before each round the host changes
/// the tree, and one launch that is not timed takes it to the device.
void tree(int n) {
  std::vector<uint32_t> keys(n), found(n);
  std::iota(keys.begin(), keys.end(), 0);
  std::mt19937 random(n);
  std::ranges::shuffle(keys, random);
  std::vector<std::unique_ptr<tree_node>> nodes;
  const tree_node* root = grow_tree(keys, [&] { return nodes.emplace_back(new tree_node).get(); });
  const std::shared_ptr<tree_node[]> cuda_nodes = cuda_managed<tree_node>(n);
  if (cuda_nodes) grow_tree(keys, [next = cuda_nodes.get()]() mutable { return next++; });
  std::ranges::shuffle(keys, random);
  const std::shared_ptr<uint32_t[]> cuda_keys = cuda_managed(keys), cuda_found = cuda_managed<uint32_t>(n);

  const auto walk = [&] { ferry::parallel_for(n, [&](size_t i) { found[i] = look_up(root, keys[i]); }); };
  contender own = with_ferry(walk);
  own.prepare = [&] {
    for (const std::unique_ptr<tree_node>& node : nodes) node->value = node->key * 3 + 1;
    walk();
    ferry::default_queue().wait();
  };
  const auto cuda_walk = [&](bool) { by_cuda::look_up_all(cuda_found.get(), cuda_nodes.get(), cuda_keys.get(), n); };
  const auto cuda_prepare = [&](bool prefetches) {
    for (tree_node& node : std::span(cuda_nodes.get(), n)) node.value = node.key * 3 + 1;
    if (prefetches) by_cuda::prefetch_to_device(cuda_nodes.get(), n * sizeof(tree_node));
    cuda_walk(prefetches);
    by_cuda::wait();
  };
  compare("tree, second launch", beside_cuda(own, cuda_walk, cuda_prepare), 1);
  for (int i = 0; i < n; ++i)
    require(found[i] == keys[i] * 3 + 1 && (!use_cuda() || cuda_found[i] == found[i]), "the tree's values");
}

void benchmark() {
  // A CPU moves nothing, and would take minutes at a GPU's sizes.
  const bool is_gpu = ferry::default_device().is_gpu();
  for (const size_t side : {512, 2048, 8192}) {
    if (!is_gpu && side > 2048) continue;
    const int steps = side == 512 && is_gpu ? 1000 : is_gpu ? 200 : 20;
    stencil(side, steps);
    stencil_with_looks(side, steps);
  }
  whole_arrays(size_t{1} << (is_gpu ? 28 : 24));
  rows_from_malloc(is_gpu ? 100 : 40);
  tree(1 << 20);
}

} // namespace

int main() { return run_benchmark(benchmark); }
