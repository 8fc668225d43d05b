// The host's calls: memory of each kind, streams, events and errors.
#include "check.hpp"

#include <cassert>
#include <cstring>

__global__ void add(int* cells, int step) { cells[blockIdx.x * blockDim.x + threadIdx.x] += step; }

void test_copies() {
  const array<int> cells(8), other(8);
  OK(cudaMemset(cells, 1, 8 * sizeof(int)));
  OK(cudaMemset(reinterpret_cast<char*>(cells.data) + 5, 0, 6));
  OK(cudaMemcpy(other.data + 1, cells, 4 * sizeof(int), cudaMemcpyDeviceToDevice));
  CHECK(other.read() == std::vector{0, 0x01010101, 1, 0x01000000, 0x01010101, 0, 0, 0});

  cudaPointerAttributes kind{};
  OK(cudaPointerGetAttributes(&kind, cells.data + 3));
  CHECK(kind.type == cudaMemoryTypeDevice && reinterpret_cast<size_t>(cells.data) % 128 == 0);
}

void test_pitches() {
  const std::vector<int> box = counting(5 * 4 * 3);
  cudaMemcpy3DParms copy{};
  copy.srcPtr = make_cudaPitchedPtr(const_cast<int*>(box.data()), 5 * sizeof(int), 5, 4);
  copy.extent = make_cudaExtent(5 * sizeof(int), 4, 3);
  copy.kind = cudaMemcpyHostToDevice;
  OK(cudaMalloc3D(&copy.dstPtr, copy.extent));
  OK(cudaMemcpy3D(&copy));
  const size_t pitch = copy.dstPtr.pitch;
  char* const second_slice = static_cast<char*>(copy.dstPtr.ptr) + 4 * pitch;
  OK(cudaMemset2D(second_slice + pitch, pitch, 0, sizeof(int), 2));
  std::vector<int> corner(9, -1);
  OK(cudaMemcpy2D(corner.data(), 3 * sizeof(int), second_slice, pitch, 2 * sizeof(int), 3, cudaMemcpyDeviceToHost));
  CHECK(corner == std::vector{20, 21, -1, 0, 26, -1, 0, 31, -1});
  OK(cudaFree(copy.dstPtr.ptr));
}

/// A kernel moves this many rows.
void test_many_rows(int skipped, int width) {
  constexpr int height = 100, host_pitch = 12, pitch = 16;
  const std::vector<char> given = listed(height * host_pitch, [](int i) { return static_cast<char>(i % 100); });
  const array<char> first(height * pitch), second(height * pitch);
  OK(cudaMemcpy2D(first + skipped, pitch, given.data(), host_pitch, width, height, cudaMemcpyHostToDevice));
  OK(cudaMemset2D(first + skipped, pitch, 101, 4, height));
  OK(cudaMemcpy2D(second, pitch, first + skipped, pitch, width, height, cudaMemcpyDeviceToDevice));
  std::vector<char> found(given.size(), 102);
  OK(cudaMemcpy2D(found.data(), host_pitch, second, pitch, width, height, cudaMemcpyDeviceToHost));
  CHECK(found == listed(height * host_pitch, [&](int i) {
          return static_cast<char>(i % host_pitch < 4 ? 101 : i % host_pitch < width ? given[i] : 102);
        }));
  CHECK(second.read()[width] == 0 && first.read()[skipped + width] == 0);
}

__global__ void built_late() {}

void test_random_numbers_stay() {
  srand(7);
  const int expected = rand();
  srand(7);
  built_late<<<1, 1>>>();
  CHECK(rand() == expected);
}

void test_streams() {
  cudaStream_t first = nullptr, second = nullptr;
  cudaEvent_t start = nullptr, end = nullptr;
  int *pinned = nullptr, *cells = nullptr;
  OK(cudaStreamCreate(&first));
  OK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
  OK(cudaEventCreate(&start));
  OK(cudaEventCreate(&end));
  OK(cudaMallocHost(&pinned, 64 * sizeof(int)));
  std::iota(pinned, pinned + 64, 0);

  OK(cudaEventRecord(start, first));
  OK(cudaMallocAsync(&cells, 64 * sizeof(int), first));
  OK(cudaMemcpyAsync(cells, pinned, 64 * sizeof(int), cudaMemcpyHostToDevice, first));
  add<<<2, 32, 0, first>>>(cells, 5);
  OK(cudaEventRecord(end, first));
  OK(cudaStreamWaitEvent(second, end));
  OK(cudaMemcpyAsync(pinned, cells, 64 * sizeof(int), cudaMemcpyDeviceToHost, second));
  OK(cudaLaunchHostFunc(second, [](void* data) { static_cast<int*>(data)[0] = static_cast<int*>(data)[63]; }, pinned));
  OK(cudaFreeAsync(cells, second));
  while (cudaStreamQuery(second) == cudaErrorNotReady) {
  }
  float milliseconds = -1;
  OK(cudaEventSynchronize(end));
  OK(cudaEventElapsedTime(&milliseconds, start, end));
  CHECK(pinned[0] == 68 && pinned[1] == 6 && milliseconds >= 0 && milliseconds < 1e5F);

  // A kernel may use pinned memory where it is.
  add<<<1, 2>>>(pinned + 1, 100);
  OK(cudaDeviceSynchronize());
  CHECK(pinned[0] == 68 && pinned[1] == 106 && pinned[2] == 107 && pinned[3] == 8);
  OK(cudaFreeHost(pinned));
  OK(cudaEventDestroy(start));
  OK(cudaEventDestroy(end));
  OK(cudaStreamDestroy(first));
  OK(cudaStreamDestroy(second));
}

__managed__ int visits = 3;

struct ends {
  int *managed, *on_device;
};
__global__ void visit(const ends* both) {
  both->managed[threadIdx.x] += both->on_device[threadIdx.x];
  atomicAdd(&visits, 1);
}

void test_managed() {
  const array<int> steps(counting(16));
  ends* both = nullptr;
  OK(cudaMallocManaged(&both, sizeof *both));
  OK(cudaMallocManaged(&both->managed, 1 << 20));
  both->on_device = steps;
  std::iota(both->managed, both->managed + 16, 100);
  for (int round = 1; round <= 2; ++round) {
    visits *= 2;
    add<<<1, 16>>>(both->managed, 1000);
    visit<<<1, 16>>>(both);
    OK(cudaDeviceSynchronize());
    CHECK(both->managed[7] == 107 + round * 1007 && visits == (round == 1 ? 22 : 60));
  }
  OK(cudaFree(both->managed));
  OK(cudaFree(both));
}

/// The error is given at once, and once more by cudaGetLastError.
void expect(cudaError_t found, cudaError_t wanted) {
  CHECK(found == wanted && cudaGetLastError() == wanted && cudaGetLastError() == cudaSuccess);
}

void test_mistakes() {
  const array<int> cells(4);
  int on_host[1024] = {};
  void* memory = nullptr;
  expect(cudaMalloc(&memory, size_t{1} << 60), cudaErrorMemoryAllocation);
  expect(cudaFree(on_host), cudaErrorInvalidValue);
  expect(cudaMemcpy(cells, on_host, sizeof on_host, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  expect(cudaMemcpyToSymbol(on_host, on_host, 4), cudaErrorInvalidSymbol);
  expect(cudaSetDevice(99), cudaErrorInvalidDevice);
  for (const dim3 block : {dim3(1025), dim3(0), dim3(64, 32)}) {
    add<<<1, block>>>(cells, 1);
    CHECK(cudaPeekAtLastError() != cudaSuccess && cudaGetLastError() != cudaSuccess);
  }
  CHECK(cells.read() == std::vector(4, 0));
  CHECK(std::strcmp(cudaGetErrorName(cudaErrorInvalidValue), "cudaErrorInvalidValue") == 0);
}

__global__ void insist(int* cells, int limit) {
  __shared__ int seen[64];
  assert(threadIdx.x < limit);
  seen[threadIdx.x] = 1;
  __syncthreads();
  if (threadIdx.x == 0) cells[0] = seen[1];
}

void test_failure() {
  int* cells = nullptr;
  OK(cudaMalloc(&cells, sizeof(int)));
  insist<<<1, 64>>>(cells, 63);
  OK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize() == cudaErrorAssert);
  CHECK(cudaMemset(cells, 0, sizeof(int)) == cudaErrorAssert);
  OK(cudaDeviceReset());
}

int main() {
  test_copies();
  test_pitches();
  test_many_rows(0, 8);
  test_many_rows(1, 7);
  test_random_numbers_stay();
  test_streams();
  test_managed();
  test_mistakes();
  test_failure();
  return finish();
}
