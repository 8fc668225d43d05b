// Values for the runtime's steps, made by hand. No test in this folder loads a driver or runs the plugin.
#pragma once

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#else
#include <catch2/catch.hpp>
#endif
#include <ferry/runtime/backend/host/device.hpp>
#include <ferry/runtime/memory/address_book.hpp>
#include <ferry/runtime/memory/pool.hpp>

using namespace ferry::detail;
using std::size_t;

inline device_info gpu_info() {
  device_info info{.name = "imagined", .platform_name = "paper", .is_gpu = true};
  info.limits = {.compute_units = 10,
                 .max_group_size = 1024,
                 .local_memory = 48 << 10,
                 .global_memory = size_t{1} << 30,
                 .max_allocation = size_t{1} << 28};
  info.max_group_shape = {1024, 1024, 64};
  return info;
}

/// Does its work as the host does, but says that it is a GPU.
inline std::unique_ptr<backend> imagined_gpu() {
  auto made = std::make_unique<host_backend>();
  made->info = gpu_info();
  return made;
}

/// An allocation that is in the address book for as long as it lives.
class listed_buffer : immovable {
public:
  listed_buffer(device_core& device, size_t size)
      : gauge_(device), memory_(device, gauge_, device.driver->allocate(size)) {
    address_book::instance().add(memory_.addresses, &memory_);
  }
  ~listed_buffer() { address_book::instance().remove(memory_.addresses); }

  allocation* get() { return &memory_; }
  template <class T> T* data() const { return reinterpret_cast<T*>(as_pointer(memory_.addresses.begin)); }

private:
  memory_gauge gauge_;
  allocation memory_;
};

template <class T> interval bytes_of_range(const T& range) {
  return interval::of({std::data(range), std::size(range) * sizeof *std::data(range)});
}
