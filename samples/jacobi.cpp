// A Jacobi solver for heat on a plate, over MPI: mpirun -n RANKS jacobi
// Each rank has a band of rows. It computes the band's edges first, and exchanges them while the rest is computed.
#include <ferry/ferry.hpp>

#include <mpi.h>

#include <cstdio>
#include <cstdlib>

namespace {

using std::size_t;

constexpr int height = 256, width = 192, steps = 60;

/// With a fixed row above and below.
std::vector<float> first_plate() {
  std::vector<float> plate((height + 2) * width);
  for (size_t i = 0; i < plate.size(); ++i) plate[i] = static_cast<float>(i * i % 101);
  return plate;
}

float relaxed(const float* cell) { return (cell[-1] + cell[1] + cell[-width] + cell[width]) / 4; }

/// Ranks on one machine share out its GPUs, or all its devices if it has no GPU. FERRY_DEVICE overrides that.
ferry::device choose_device() {
  if (const char* named = std::getenv("FERRY_DEVICE"); named && *named != '\0') return ferry::default_device();
  MPI_Comm machine = MPI_COMM_NULL;
  int local_rank = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &local_rank);
  MPI_Comm_free(&machine);
  std::vector<ferry::device> devices = ferry::devices();
  if (ferry::default_device().is_gpu()) std::erase_if(devices, [](ferry::device d) { return !d.is_gpu(); });
  return devices[local_rank % devices.size()];
}

/// Work waits for another queue's work on the same bytes, so each launch takes just the rows that it needs.
void relax_rows(ferry::queue& q, const ferry::buffer<float>& from, ferry::buffer<float>& to, int first, int count) {
  const auto in = from.subspan((first - 1) * width, (count + 2) * width);
  const auto out = to.subspan(first * width, count * width);
  ferry::parallel_for(q, ferry::extent{count, width - 2}, [in, out](size_t y, size_t x) {
    out[y * width + x + 1] = relaxed(&in[(y + 1) * width + x + 1]);
  });
}

/// `band` has one more row at each end, which a neighbour computes.
std::vector<float> solve(std::span<const float> band, int above, int below) {
  const int rows = static_cast<int>(band.size() / width) - 2;
  ferry::queue edges, middle;
  ferry::buffer<float> now(band), next(band);
  std::vector<float, ferry::pinned_allocator<float>> sent(width), received(width);
  const auto pass = [&](int own_row, int to, int outer_row, int from) {
    ferry::copy(edges, next.subspan(own_row * width, width), sent);
    MPI_Sendrecv(sent.data(), width, MPI_FLOAT, to, 0, received.data(), width, MPI_FLOAT, from, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    if (from != MPI_PROC_NULL) ferry::copy(edges, received, next.subspan(outer_row * width, width));
  };
  for (int step = 0; step < steps; ++step) {
    relax_rows(edges, now, next, 1, 1);
    relax_rows(edges, now, next, rows, 1);
    edges.wait();
    relax_rows(middle, now, next, 2, rows - 2);
    pass(1, above, rows + 1, below);
    pass(rows, below, 0, above);
    middle.wait();
    std::swap(now, next);
  }
  return now.to_vector();
}

std::vector<float> solve_on_host() {
  std::vector<float> now = first_plate(), next = now;
  for (int step = 0; step < steps; ++step, now.swap(next))
    for (int y = 1; y <= height; ++y)
      for (int x = 1; x + 1 < width; ++x) next[y * width + x] = relaxed(&now[y * width + x]);
  return now;
}

} // namespace

int main(int argc, char** argv) try {
  int rank = 0, ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks > height / 2) throw std::runtime_error("each rank needs two rows; use fewer ranks");
  ferry::set_default_device(choose_device());
  std::printf("Rank %d runs on %s.\n", rank, ferry::default_device().name().c_str());

  const int first = height * rank / ranks, rows = height * (rank + 1) / ranks - first;
  const std::vector<float> plate = first_plate(), expected = solve_on_host();
  const std::vector<float> band =
      solve(std::span(plate).subspan(first * width, (rows + 2) * width), rank == 0 ? MPI_PROC_NULL : rank - 1,
            rank + 1 == ranks ? MPI_PROC_NULL : rank + 1);
  int agrees = std::equal(band.begin(), band.end(), expected.begin() + first * width);
  MPI_Allreduce(MPI_IN_PLACE, &agrees, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
  if (rank == 0)
    std::printf("%d ranks %s.\n", ranks, agrees ? "agree with the host, bit for bit" : "DIFFER from the host");
  MPI_Finalize();
  return agrees ? 0 : 1;
} catch (const std::exception& problem) {
  std::fprintf(stderr, "%s\n", problem.what());
  MPI_Abort(MPI_COMM_WORLD, 1);
  return 1;
}
