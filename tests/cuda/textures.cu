// Textures in each mode, and surfaces.
#include "check.hpp"

#include <cmath>

template <class T> struct sampled {
  sampled(const std::vector<T>& values, size_t width, cudaTextureDesc sampling) {
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
    cudaResourceDesc resource{};
    OK(cudaMallocArray(&resource.res.array.array, &format, width, values.size() / width, cudaArraySurfaceLoadStore));
    memory = resource.res.array.array;
    OK(cudaMemcpy2DToArray(memory, 0, 0, values.data(), width * sizeof(T), width * sizeof(T), values.size() / width,
                           cudaMemcpyHostToDevice));
    OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    OK(cudaCreateSurfaceObject(&surface, &resource));
  }
  ~sampled() {
    OK(cudaDestroyTextureObject(texture));
    OK(cudaDestroySurfaceObject(surface));
    OK(cudaFreeArray(memory));
  }

  cudaArray_t memory;
  cudaTextureObject_t texture;
  cudaSurfaceObject_t surface;
};

__global__ void sample(cudaTextureObject_t texture, const float2* places, float* out) {
  out[threadIdx.x] = tex2D<float>(texture, places[threadIdx.x].x, places[threadIdx.x].y);
}

template <class T>
bool gives(const sampled<T>& image, const std::vector<float2>& places, const std::vector<float>& expected) {
  const array<float2> where(places);
  const array<float> out(places.size());
  sample<<<1, places.size()>>>(image.texture, where, out);
  const std::vector<float> found = out.read();
  return std::equal(found.begin(), found.end(), expected.begin(),
                    [](float a, float b) { return std::abs(a - b) < 1e-4F; });
}

cudaTextureDesc mode(cudaTextureAddressMode address, cudaTextureFilterMode filter, bool is_normalized) {
  cudaTextureDesc made{};
  made.addressMode[0] = made.addressMode[1] = address;
  made.filterMode = filter;
  made.normalizedCoords = is_normalized;
  return made;
}

void test_modes() {
  const std::vector<float> values{1, 2, 3, 4, 10, 20, 30, 40};
  const std::vector<float2> outside{{-0.1F, 0.2F}, {1.3F, 0.7F}, {0.6F, 1.2F}};
  CHECK(gives<float>({values, 4, mode(cudaAddressModeWrap, cudaFilterModePoint, true)}, outside, {4, 20, 3}));
  CHECK(gives<float>({values, 4, mode(cudaAddressModeClamp, cudaFilterModePoint, true)}, outside, {1, 40, 30}));
  CHECK(gives<float>({values, 4, mode(cudaAddressModeMirror, cudaFilterModePoint, true)}, outside, {1, 30, 30}));
  CHECK(gives<float>({values, 4, mode(cudaAddressModeBorder, cudaFilterModePoint, true)}, outside, {0, 0, 0}));
  // Weights have eight bits.
  CHECK(gives<float>({values, 4, mode(cudaAddressModeClamp, cudaFilterModeLinear, false)},
                     {{1.5F, 0.5F}, {1.75F, 1}, {0.6F, 1.5F}, {9, 0}}, {2, 12.375F, 10 + 10 * 26 / 256.F, 4}));
  CHECK(gives<float>({values, 4, mode(cudaAddressModeBorder, cudaFilterModeLinear, false)}, {{4, 1.5F}}, {20}));

  cudaTextureDesc fractions = mode(cudaAddressModeClamp, cudaFilterModePoint, false);
  fractions.readMode = cudaReadModeNormalizedFloat;
  CHECK(gives<unsigned char>({{0, 51, 255, 0}, 4, fractions}, {{1, 0}, {2, 0}}, {0.2F, 1}));
  CHECK(gives<short>({{-32768, 32767}, 2, fractions}, {{0, 0}, {1, 0}}, {-1, 1}));
}

__global__ void fetch_and_write(cudaTextureObject_t texture, cudaSurfaceObject_t surface) {
  const char4 fetched = tex1Dfetch<char4>(texture, threadIdx.x);
  const int before = surf2Dread<int>(surface, threadIdx.x * sizeof(int), 0, cudaBoundaryModeZero);
  surf2Dwrite(before + fetched.x * fetched.w, surface, threadIdx.x * sizeof(int), 1, cudaBoundaryModeZero);
}

void test_linear_memory_and_surfaces() {
  const array<char4> numbers({{2, 0, 0, -3}, {4, 0, 0, 5}});
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {numbers.data, cudaCreateChannelDesc<char4>(), 2 * sizeof(char4)};
  const cudaTextureDesc plain{};
  cudaTextureObject_t texture = 0;
  OK(cudaCreateTextureObject(&texture, &resource, &plain, nullptr));
  const sampled<int> image({100, 200, 300, 0, 0, 0}, 3, plain);
  fetch_and_write<<<1, 5>>>(texture, image.surface);
  std::vector<int> row(3);
  OK(cudaMemcpy2DFromArray(row.data(), sizeof(int[3]), image.memory, 0, 1, sizeof(int[3]), 1, cudaMemcpyDeviceToHost));
  CHECK(row == std::vector{94, 220, 300});
  OK(cudaDestroyTextureObject(texture));
}

int main() {
  test_modes();
  test_linear_memory_and_surfaces();
  return finish();
}
