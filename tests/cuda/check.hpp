// These tests use nothing but CUDA, so that nvcc can build them too. Running those builds proves the expected values.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

inline int failures = 0;

inline void check(bool holds, const char* text, const char* file, int line) {
  if (holds) return;
  std::printf("%s:%d: FAILED: %s\n", file, line, text);
  ++failures;
}
#define CHECK(...) check((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define OK(...) CHECK((__VA_ARGS__) == cudaSuccess)

/// Elements on the device.
template <class T> struct array {
  array(const std::vector<T>& values) : size(values.size()) {
    OK(cudaMalloc(&data, size * sizeof(T)));
    OK(cudaMemcpy(data, values.data(), size * sizeof(T), cudaMemcpyHostToDevice));
  }
  explicit array(size_t count) : array(std::vector<T>(count)) {}
  array(const array&) = delete;
  ~array() { cudaFree(data); }
  operator T*() const { return data; }

  std::vector<T> read() const {
    std::vector<T> values(size);
    OK(cudaGetLastError());
    OK(cudaMemcpy(values.data(), data, size * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

  T* data = nullptr;
  size_t size;
};

template <class Make> auto listed(int count, Make make) {
  std::vector<decltype(make(0))> values;
  for (int i = 0; i < count; ++i) values.push_back(make(i));
  return values;
}
inline std::vector<int> counting(int count) {
  return listed(count, [](int i) { return i; });
}

inline int finish() {
  cudaDeviceProp device{};
  OK(cudaGetDeviceProperties(&device, 0));
  std::printf("%d failures on %s\n", failures, device.name);
  return failures != 0;
}
