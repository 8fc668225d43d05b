// A Jacobi solver for heat on a plate, over MPI: mpirun -n RANKS jacobi
// Each rank has a band of rows. It computes the band's edges first, and exchanges them while the rest is computed.
// The band stays on the device, and MPI is given plain pointers into it.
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

/// Each launch takes just the rows that it needs, so that the others can travel meanwhile.
void relax_rows(const ferry::vector<float>& from, ferry::vector<float>& to, int first, int count) {
  const auto in = std::span(from).subspan((first - 1) * width, (count + 2) * width);
  const auto out = std::span(to).subspan(first * width, count * width);
  ferry::parallel_for(ferry::extent{count, width - 2}, [in, out](size_t y, size_t x) {
    out[y * width + x + 1] = relaxed(&in[(y + 1) * width + x + 1]);
  });
}

/// `band` has one more row at each end, which a neighbour computes.
ferry::vector<float> solve(std::span<const float> band, int above, int below) {
  const int rows = static_cast<int>(band.size() / width) - 2;
  ferry::vector<float> now(band.begin(), band.end()), next = now;
  const auto row = [&](int y) { return next.data() + y * width; };
  for (int step = 0; step < steps; ++step, now.swap(next)) {
    relax_rows(now, next, 1, 1);
    relax_rows(now, next, rows, 1);

    // Each call waits for the kernel that writes its row, and brings only that part of the vector home.
    MPI_Request requests[4];
    MPI_Irecv(row(0), width, MPI_FLOAT, above, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(row(rows + 1), width, MPI_FLOAT, below, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(row(1), width, MPI_FLOAT, above, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(row(rows), width, MPI_FLOAT, below, 0, MPI_COMM_WORLD, &requests[3]);

    relax_rows(now, next, 2, rows - 2);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
  }
  return now;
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
  const ferry::vector<float> band =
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
