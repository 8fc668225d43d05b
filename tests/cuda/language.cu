// Arguments, variables, pointers in memory, calls and allocation.
#include "check.hpp"

#include <cuda/std/array>
#include <cuda/std/functional>
#include <cuda/std/limits>
#include <cuda/std/tuple>

struct alignas(16) settings {
  char letter;
  double scale;
  const int* parts[2];
  union {
    struct {
      char low;
      int high;
    } apart;
    char bytes[8];
  };
};

template <class T>
__global__ void take_arguments(settings s, bool flag, short small, float3 v, const T* unused, T* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = s.parts[i % 2][i] * s.scale + s.letter + s.bytes[2] + (flag ? small : 0) + v.z + (i < 0 ? *unused : 0);
}

void test_arguments() {
  const array<int> numbers(counting(12));
  const array<double> out(8);
  settings s{3, 0.5, {numbers, numbers.data + 4}, {}};
  s.bytes[2] = 100;
  take_arguments<double><<<2, 4>>>(s, true, -7, make_float3(0, 0, 0.25F), nullptr, out);
  CHECK(out.read() == listed(8, [](int i) { return (i + i % 2 * 4) * 0.5 + 96.25; }));
}

__global__ void note_places(int* out) {
  const dim3 grid = gridDim;
  const uint3 thread = threadIdx;
  const int block = (blockIdx.z * grid.y + blockIdx.y) * grid.x + blockIdx.x;
  const int rank = ((block * blockDim.z + thread.z) * blockDim.y + thread.y) * blockDim.x + thread.x;
  out[rank] = rank + warpSize;
}

void test_places() {
  const array<int> out(24 * 30);
  note_places<<<dim3(2, 3, 4), dim3(5, 2, 3)>>>(out);
  CHECK(out.read() == listed(24 * 30, [](int i) { return i + 32; }));
}

__constant__ int weights[3] = {1, 2, 3};
__device__ int tally = 5, table[4];
__device__ int* into_table = &table[1];
static __device__ int* rows;
__device__ const char* const words[] = {"one", "three"};

__global__ void use_variables(int which) {
  tally += weights[which] + words[which][1];
  *into_table = tally;
  rows[1] = 9;
}

// It launches before main.
struct early_launch {
  early_launch() {
    OK(cudaMemcpyToSymbol(rows, &target.data, sizeof(int*)));
    use_variables<<<1, 1>>>(0);
  }
  array<int> target{2};
} early;

void test_variables() {
  const int heavier = 20;
  OK(cudaMemcpyToSymbol(weights, &heavier, sizeof heavier, sizeof(int)));
  use_variables<<<1, 1>>>(1);
  int found = 0, *address = nullptr;
  size_t size = 0;
  OK(cudaGetSymbolAddress(reinterpret_cast<void**>(&address), table));
  OK(cudaGetSymbolSize(&size, table));
  OK(cudaMemcpy(&found, address + 1, sizeof found, cudaMemcpyDeviceToHost));
  CHECK(found == 5 + 1 + 'n' + 20 + 'h' && size == sizeof table);
  CHECK(early.target.read() == std::vector{0, 9});
}

struct node {
  node* next;
  int value;
};

__device__ int sum_from(const node* first) { return first ? first->value + sum_from(first->next) : 0; }
__global__ void walk(node** lists, int* sums) {
  node* first = lists[threadIdx.x];
  for (node* one = first; one; one = one->next) ++one->value;
  sums[threadIdx.x] = sum_from(first);
}

// More allocations than a device without shared addresses takes buffers.
void test_stored_pointers() {
  std::vector<node*> lists(20), all;
  for (int value = 0; value < 300; ++value) {
    const node next{lists[value % 20], value};
    OK(cudaMalloc(&lists[value % 20], sizeof next));
    OK(cudaMemcpy(all.emplace_back(lists[value % 20]), &next, sizeof next, cudaMemcpyHostToDevice));
  }
  const array<node*> heads(lists);
  const array<int> sums(20);
  walk<<<1, 20>>>(heads, sums);
  CHECK(sums.read() == listed(20, [](int i) { return 15 * (i + 1) + 20 * 105; }));
  for (node* one : all) OK(cudaFree(one));
}

struct shape {
  __device__ virtual ~shape() {}
  __device__ virtual int area() const = 0;
};
struct square : shape {
  __device__ explicit square(int side) : side(side) {}
  __device__ int area() const override { return side * side; }
  int side;
};
struct dot : shape {
  __device__ int area() const override { return -1; }
};

using change = int (*)(int);
__device__ int doubled(int x) { return 2 * x; }
__device__ change chosen = doubled;

__global__ void make_shapes(shape** shapes) {
  shapes[threadIdx.x] = threadIdx.x % 3 == 0 ? static_cast<shape*>(new dot) : new square(threadIdx.x);
}
__global__ void measure_shapes(shape** shapes, change f, int* areas) {
  areas[threadIdx.x] = f(shapes[threadIdx.x]->area()) + (malloc(size_t{1} << 32) ? 1 : 0);
  delete shapes[threadIdx.x];
}

void test_objects_that_outlive_a_kernel() {
  const array<shape*> shapes(40);
  const array<int> areas(40);
  change f = nullptr;
  OK(cudaMemcpyFromSymbol(&f, chosen, sizeof f));
  for (int round = 0; round < 2; ++round) {
    make_shapes<<<1, 40>>>(shapes);
    measure_shapes<<<1, 40>>>(shapes, f, areas);
    CHECK(areas.read() == listed(40, [](int i) { return i % 3 == 0 ? -2 : 2 * i * i; }));
  }
}

template <class F> __global__ void apply(F f) { f(threadIdx.x); }

void test_overlap_and_lambdas() {
  const array<int> cells(counting(8));
  int *const low = cells, *const high = cells.data + 4, *const one_based = cells.data - 1;
  apply<<<1, 4>>>([=] __device__(int i) {
    high[i] = low[i] + 10;
    low[i] = one_based[i + 5] + 100;
  });
  CHECK(cells.read() == std::vector{110, 111, 112, 113, 10, 11, 12, 13});
}

void test_standard_library() {
  const array<int> cells(2);
  apply<<<1, 2>>>([out = cells.data] __device__(int i) {
    const cuda::std::array<int, 2> steps{3, 4};
    cuda::std::tuple<int, int> both;
    both = cuda::std::make_tuple(steps[i], int{cuda::std::numeric_limits<short>::max()});
    out[i] = cuda::std::identity()(cuda::std::get<1>(both) - cuda::std::get<0>(both));
  });
  CHECK(cells.read() == std::vector{32764, 32763});
}

int main() {
  test_arguments();
  test_places();
  test_variables();
  test_stored_pointers();
  test_objects_that_outlive_a_kernel();
  test_overlap_and_lambdas();
  test_standard_library();
  return finish();
}
