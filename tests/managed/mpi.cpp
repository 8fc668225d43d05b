// MPI takes and fills memory that is on the device: mpirun -n RANKS test-managed-mpi
#include "away.hpp"

#include <mpi.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <numeric>
#include <source_location>
#include <string>
#include <vector>

namespace {

using numbers = std::vector<int>;

/// So many that the library does not copy them itself, but has the kernel or a network card do so.
constexpr int count = 50'000;

int rank = 0, ranks = 0, previous = 0, next = 0;

void check(bool holds, std::source_location at = std::source_location::current()) {
  if (!holds) throw std::runtime_error("the check in line " + std::to_string(at.line()) + " failed");
}

numbers numbers_of(int owner, int size = count) {
  numbers made(size);
  std::iota(made.begin(), made.end(), owner * count);
  return made;
}

/// Each rank passes its numbers to the next.
struct ring {
  numbers sent = numbers_of(rank), received = numbers(count);

  void check_and_clear(std::source_location at = std::source_location::current()) {
    check(received == numbers_of(previous), at);
    std::fill(received.begin(), received.end(), 0);
    // This fails if a loan has outlived its request.
    away(sent);
    away(received);
  }
};

void blocking() {
  ring r;
  MPI_Sendrecv(away(r.sent), count, MPI_INT, next, 0, away(r.received), count, MPI_INT, previous, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  r.check_and_clear();

  if (rank == 0) MPI_Send(r.sent.data(), count, MPI_INT, next, 0, MPI_COMM_WORLD);
  MPI_Recv(r.received.data(), count, MPI_INT, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank != 0) MPI_Ssend(r.sent.data(), count, MPI_INT, next, 0, MPI_COMM_WORLD);
  r.check_and_clear();
}

void only_the_message_comes_home() {
  numbers grid = numbers_of(rank, 8 * count);
  int* start = away(grid);
  MPI_Sendrecv(start, count, MPI_INT, next, 0, start + count, count, MPI_INT, previous, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  check(!pages_get_protected() || is_unreadable(start + 3 * count));
  check(numbers(start + count, start + 2 * count) == numbers_of(previous));
}

using completion = void (*)(MPI_Request*);

/// Each way to complete two requests.
constexpr completion completions[] = {
    [](MPI_Request* both) { MPI_Waitall(2, both, MPI_STATUSES_IGNORE); },
    [](MPI_Request* both) {
      for (int i = 0; i < 2; ++i) MPI_Wait(both + i, MPI_STATUS_IGNORE);
    },
    [](MPI_Request* both) {
      for (int i = 0, which = 0; i < 2; ++i) MPI_Waitany(2, both, &which, MPI_STATUS_IGNORE);
    },
    [](MPI_Request* both) {
      for (int done = 0, which[2]; done != MPI_UNDEFINED;) MPI_Testsome(2, both, &done, which, MPI_STATUSES_IGNORE);
    },
    [](MPI_Request* both) {
      for (int is_done = 0; !is_done;) MPI_Testall(2, both, &is_done, MPI_STATUSES_IGNORE);
    },
    [](MPI_Request* both) {
      for (int i = 0; i < 2; ++i)
        for (int is_done = 0; !is_done;) MPI_Test(both + i, &is_done, MPI_STATUS_IGNORE);
    },
};

/// `begin_receiving` and `begin_sending` start the two requests. Kernels use both buffers while they are pending.
void exchange(ring& r, MPI_Request* both, auto begin_receiving, auto begin_sending) {
  for (const completion complete : completions) {
    // The last element is not part of the message, but is in its last chunk.
    r.received.back() = numbers_of(previous).back();
    away(r.sent);
    away(r.received);
    begin_receiving();
    int is_done = 0;
    MPI_Test(both, &is_done, MPI_STATUS_IGNORE);
    check(!is_done);
    rewrite_on_device(&r.received.back(), sizeof(int));
    MPI_Barrier(MPI_COMM_WORLD);
    begin_sending();
    rewrite_on_device(&r.sent.back(), sizeof(int));
    check(!is_unreadable(&r.received.back()));
    complete(both);
    r.check_and_clear();
  }
}

void nonblocking() {
  ring r;
  MPI_Request both[2];
  exchange(
      r, both, [&] { MPI_Irecv(r.received.data(), count - 1, MPI_INT, previous, 0, MPI_COMM_WORLD, both); },
      [&] { MPI_Isend(r.sent.data(), count - 1, MPI_INT, next, 0, MPI_COMM_WORLD, both + 1); });
}

void persistent() {
  ring r;
  MPI_Request both[2];
  MPI_Recv_init(r.received.data(), count - 1, MPI_INT, previous, 0, MPI_COMM_WORLD, both);
  MPI_Send_init(r.sent.data(), count - 1, MPI_INT, next, 0, MPI_COMM_WORLD, both + 1);
  exchange(r, both, [&] { MPI_Start(both); }, [&] { MPI_Startall(1, both + 1); });
  for (MPI_Request& one : both) MPI_Request_free(&one);
}

void derived_datatype() {
  ring r;
  MPI_Datatype row = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(count / 2, MPI_INT, &row);
  MPI_Type_commit(&row);
  MPI_Sendrecv(away(r.sent), 2, row, next, 0, away(r.received), 2, row, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Type_free(&row);
  r.check_and_clear();
}

void collectives() {
  numbers own = numbers_of(rank), all(ranks * count), sums(count);
  MPI_Allgather(away(own), count, MPI_INT, away(all), count, MPI_INT, MPI_COMM_WORLD);
  check(all == numbers_of(0, ranks * count));

  numbers counts(ranks, count), starts(ranks);
  for (int i = 0; i < ranks; ++i) starts[i] = (i + 1) % ranks * count;
  MPI_Scatterv(away(all), counts.data(), starts.data(), MPI_INT, away(own), count, MPI_INT, 0, MPI_COMM_WORLD);
  check(own == numbers_of(next));

  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(away(own), away(sums), count, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  check(sums == numbers_of(ranks - 1));

  MPI_Allreduce(MPI_IN_PLACE, away(own), count, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  check(own == numbers_of(0));

  own = numbers_of(rank);
  MPI_Bcast(away(own), count, MPI_INT, 1, MPI_COMM_WORLD);
  check(own == numbers_of(1));
}

void window() {
  ring r;
  MPI_Win exposed = MPI_WIN_NULL;
  MPI_Win_create(away(r.received), count * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &exposed);
  rewrite_on_device(r.received.data(), count * sizeof(int));
  ferry::default_queue().wait();
  MPI_Win_fence(0, exposed);
  MPI_Put(away(r.sent), count, MPI_INT, next, 0, count, MPI_INT, exposed);
  MPI_Win_fence(0, exposed);
  MPI_Win_free(&exposed);
  check(r.received == numbers_of(previous));
}

void file() {
  int id = getpid();
  MPI_Bcast(&id, 1, MPI_INT, 0, MPI_COMM_WORLD);
  const std::string path = std::filesystem::temp_directory_path() / ("ferry-mpi-" + std::to_string(id));
  MPI_File shared = MPI_FILE_NULL;
  const int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
  check(MPI_File_open(MPI_COMM_WORLD, path.c_str(), mode, MPI_INFO_NULL, &shared) == MPI_SUCCESS);

  ring r;
  constexpr MPI_Offset part = count * sizeof(int);
  MPI_File_write_at(shared, rank * part, away(r.sent), count, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_sync(shared);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_File_sync(shared);
  MPI_File_read_at_all(shared, previous * part, away(r.received), count, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&shared);
  r.check_and_clear();
}

} // namespace

int main(int argc, char** argv) try {
  // MPI installs its handler of SIGSEGV, and loads its modules, while this is on the device.
  numbers early = numbers_of(1);
  away(early);
  MPI_Init(&argc, &argv);
  check(early == numbers_of(1));

  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  check(ranks > 1);
  previous = (rank + ranks - 1) % ranks;
  next = (rank + 1) % ranks;

  for (const auto test :
       {blocking, only_the_message_comes_home, nonblocking, persistent, derived_datatype, collectives, window, file})
    test();
  MPI_Finalize();
  if (rank == 0) std::printf("All holds on %d ranks.\n", ranks);
  return 0;
} catch (const std::exception& problem) {
  std::fprintf(stderr, "Rank %d: %s\n", rank, problem.what());
  MPI_Abort(MPI_COMM_WORLD, 1);
  return 1;
}
