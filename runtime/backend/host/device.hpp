// The host as a back end: plain memory, and commands that are done when they return.
#pragma once

#include <ferry/runtime/backend/host/threads.hpp>

#include <cstring>

namespace ferry::detail {

// NOLINTNEXTLINE(*-reserved-identifier): AddressSanitizer defines it, if the program has that.
extern "C" [[gnu::weak]] void __asan_poison_memory_region(const volatile void*, std::size_t);

template <class Memory> struct host_memory final : Memory {
  /// Null if there is no memory.
  static std::unique_ptr<Memory> make(std::size_t size) {
    auto memory = std::make_unique<host_memory>();
    auto* start = static_cast<std::byte*>(allocate_on_host(size + device_memory::slack, device_memory::alignment));
    if (!start) return nullptr;
    if (__asan_poison_memory_region) __asan_poison_memory_region(start + size, device_memory::slack);
    memory->addresses = interval::of({start, size});
    return memory;
  }
  ~host_memory() override { std::free(as_pointer(this->addresses.begin)); }
};

struct passed_marker final : marker {
  bool is_done() const override { return true; }
  void wait() const override {}
  std::chrono::nanoseconds time() const override { return made.time_since_epoch(); }

  std::chrono::steady_clock::time_point made = std::chrono::steady_clock::now();
};

struct host_stream final : stream {
  void transfer(direction way, const device_memory&, interval bytes, void* host,
                std::unique_ptr<marker>* done) override {
    if (way == direction::to_device)
      std::memcpy(as_pointer(bytes.begin), host, bytes.size());
    else
      std::memcpy(host, as_pointer(bytes.begin), bytes.size());
    if (done) *done = mark();
  }
  void copy(const device_memory&, interval bytes, const device_memory&, std::uintptr_t at) override {
    std::memcpy(as_pointer(at), as_pointer(bytes.begin), bytes.size());
  }
  void fill(const device_memory&, interval bytes, std::byte value) override {
    std::memset(as_pointer(bytes.begin), static_cast<int>(value), bytes.size());
  }
  void run(const kernel_call& call, const std::string& location) override {
    run_on_host(*call.request, location.empty() ? "a kernel" : "the kernel launched at " + location);
  }
  void map(device_memory&) override {}
  void unmap(device_memory&) override {}
  std::unique_ptr<pinned_memory> pin(std::size_t size) override {
    std::unique_ptr<pinned_memory> memory = host_memory<pinned_memory>::make(size);
    if (!memory) raise({"on 'host': out of memory for ", size, " bytes"});
    return memory;
  }
  void unpin(pinned_memory&) override {}

  std::unique_ptr<marker> mark() override { return std::make_unique<passed_marker>(); }
  void follow(const marker&) override {}
  void flush() override {}
  void finish() override {}
  std::unique_ptr<timed_commands> take_timed_commands() override { return nullptr; }
};

struct host_backend : backend {
  [[gnu::cold]] host_backend() {
    const auto memory =
        static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    constexpr std::size_t local_memory = std::size_t{1} << 20;
    info.name = info.platform_name = info.driver_version = "host";
    info.is_cpu = info.is_host = info.device_wide_order = info.exact_memory = true;
    info.limits = {host_threads(), host_group_limit, local_memory, memory, memory};
    info.features = {.fp64 = true, .atomics64 = true, .shared_virtual_memory = true, .shares_host_memory = true};
    info.max_group_shape = {host_group_limit, host_group_limit, host_group_limit};
    info.host_memory = host_access::direct;
  }

  std::unique_ptr<stream> make_stream(stream_timing) override { return std::make_unique<host_stream>(); }
  std::unique_ptr<device_memory> allocate(std::size_t size) override {
    std::unique_ptr<device_memory> memory = host_memory<device_memory>::make(size);
    if (memory) memory->argument = {nullptr, as_pointer(memory->addresses.begin), new_id()};
    return memory;
  }
  /// The host uses its memory and its code as they are, so nothing asks for these two.
  std::unique_ptr<device_memory> wrap(interval, bool) override { info.fail("there is no memory to wrap"); }
  std::unique_ptr<program> build(const form&, const build_choices&, const std::string&) override {
    info.fail("there is no program to build");
  }
  image chosen_image() const override { return image::host; }
};

} // namespace ferry::detail
