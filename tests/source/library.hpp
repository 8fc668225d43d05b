// Calls the entry points in the library that `build-library` makes of this program's own kernels.
#pragma once

#include "test.hpp"

#include <dlfcn.h>
#include <functional>

namespace exported {

/// Null if the library has no such function.
inline void* find(const std::string& name) {
  static void* const library = [] {
    const char* path = std::getenv("EXPORTED_LIBRARY");
    if (!path) throw std::runtime_error("EXPORTED_LIBRARY must name what tests/source/build-library has made");
    void* opened = dlopen(path, RTLD_NOW);
    if (!opened) throw std::runtime_error(dlerror());
    return opened;
  }();
  return dlsym(library, name.c_str());
}

template <class Result, class... Values> Result run(const std::string& name, Values... values) {
  void* function = find(name);
  if (!function) throw std::runtime_error("the library has no function " + name);
  return reinterpret_cast<Result (*)(Values...)>(function)(values...);
}

/// Such a library has device_memory.cu.
inline bool is_cuda() { return find("copy_to_device") != nullptr; }

/// Passes vectors as pointers to memory that the entry point can use, and brings back those that are not constant.
class one_call {
public:
  template <class T> T pass(T value) { return value; }
  template <class T> const T* pass(const std::vector<T>& values) { return lend(values); }
  template <class T> T* pass(std::vector<T>& values) {
    T* copy = lend(values);
    if (is_cuda())
      afterwards_.insert(afterwards_.begin(), [&values, copy] {
        REQUIRE(run<int>("copy_to_host", values.data(), copy, values.size() * sizeof(T)) == 0);
      });
    return copy;
  }

  void finish() const {
    for (const auto& step : afterwards_) step();
  }

private:
  template <class T> T* lend(const std::vector<T>& values) {
    if (!is_cuda()) return const_cast<T*>(values.data());
    T* copy = run<T*>("copy_to_device", values.data(), values.size() * sizeof(T));
    REQUIRE(copy != nullptr);
    afterwards_.emplace_back([copy] { run<int>("free_on_device", copy); });
    return copy;
  }

  std::vector<std::function<void()>> afterwards_;
};

/// Returns the entry point's status. `for_cuda` are the arguments that C's lacks, but for the stream.
template <class ForCuda, class... Arguments>
int call_with(const std::string& name, ForCuda for_cuda, Arguments&&... arguments) {
  one_call call;
  const auto passed = std::tuple{call.pass(arguments)...};
  const char* prefix = std::getenv("EXPORTED_PREFIX");
  const auto enter = [&](auto... values) { return run<int>((prefix ? prefix : "") + name, values...); };
  const std::tuple<void*> stream{};
  const int status =
      is_cuda() ? std::apply(enter, std::tuple_cat(passed, for_cuda, stream)) : std::apply(enter, passed);
  call.finish();
  return status;
}

template <class... Arguments> int call(const std::string& name, Arguments&&... arguments) {
  return call_with(name, std::tuple{}, arguments...);
}

/// For a kernel that can fail. Returns the failure's number, or 0.
template <class... Arguments> int failure_of(const std::string& name, Arguments&&... arguments) {
  int number = -1;
  const int status = call_with(name, std::tuple{&number}, arguments...);
  if (!is_cuda()) return status;
  constexpr int cuda_error_assert = 710;
  REQUIRE(status == (number == 0 ? 0 : cuda_error_assert));
  return number;
}

} // namespace exported
