// Devices: the choice among them, waiting, and their settings.
#include "context.hpp"

#include "host_memory.hpp"

#include <array>

namespace ferry::detail::cuda {

namespace {

constexpr std::size_t most_devices = 64;
std::array<std::atomic<context*>, most_devices> contexts{};
thread_local int current_device = 0;

void check_number(int device) {
  require(device >= 0 && static_cast<std::size_t>(device) < visible_devices().size(), cudaErrorInvalidDevice);
}

std::vector<device_state*> find_devices() {
  std::vector<device_state*> found;
  or_report([&] {
    device_state& first = default_state();
    if (info_of(first).is_host) raise("CUDA kernels cannot run on the host device; they need an OpenCL driver");
    found.push_back(&first);
    for (device_state* other : list_devices())
      if (other != &first && info_of(*other).name == info_of(first).name &&
          info_of(*other).platform_name == info_of(first).platform_name && found.size() < most_devices)
        found.push_back(other);
  });
  return found;
}

} // namespace

context::context(int number, device_state& device)
    : number(number), info(info_of(device)), work(access::wrap_as<queue>(make_queue(device, true))), memory(work) {}

void context::synchronise() {
  if (void* lambdas = default_queue_slot(device_of(access::state(work)))) static_cast<queue*>(lambdas)->wait();
  work.wait();
}

const std::vector<device_state*>& visible_devices() {
  static const auto* const all = new std::vector(find_devices());
  require(!all->empty(), cudaErrorNoDevice);
  return *all;
}

context& context_of(int device) {
  check_number(device);
  context* known = contexts[device];
  if (!known) {
    auto made = std::make_unique<context>(device, *visible_devices()[device]);
    // Another thread may have been quicker.
    if (contexts[device].compare_exchange_strong(known, made.get())) known = made.release();
  }
  require(known->failure == cudaSuccess, known->failure);
  return *known;
}

context& current_context() { return context_of(current_device); }

context& context_of(cudaStream_t stream) { return is_default(stream) ? current_context() : context_of(stream->device); }

context* context_if_open() { return contexts[current_device]; }

std::vector<context*> open_contexts() {
  std::vector<context*> open;
  for (std::size_t number = 0; number < visible_devices().size(); ++number)
    if (context* one = contexts[number]) open.push_back(one);
  return open;
}

context* context_with(const void* address) {
  const device_state* const owner = device_with({address, 0});
  if (!owner) return nullptr;
  const auto place = std::ranges::find(visible_devices(), owner);
  require(place != visible_devices().end());
  return &context_of(static_cast<int>(place - visible_devices().begin()));
}

} // namespace ferry::detail::cuda

using namespace ferry::detail::cuda;

cudaError_t cudaGetDeviceCount(int* count) {
  return guarded([&] {
    require(count);
    *count = 0;
    *count = static_cast<int>(visible_devices().size());
  });
}

cudaError_t cudaGetDevice(int* device) {
  return guarded([&] {
    require(device);
    check_number(*device = current_device);
  });
}

cudaError_t cudaSetDevice(int device) {
  return guarded([&] {
    check_number(device);
    current_device = device;
  });
}

// All visible devices are alike.
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp*) { return cudaGetDevice(device); }

cudaError_t cudaDeviceSynchronize() {
  return guarded([] { current_context().synchronise(); });
}
cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }

cudaError_t cudaDeviceReset() {
  return guarded([] {
    if (context* own = context_if_open()) {
      // A failure ends with the context.
      ferry::detail::or_report([&] { own->synchronise(); });
      host_blocks::instance().free_all_of(own->number);
      delete contexts[own->number].exchange(nullptr);
    }
    last_error() = cudaSuccess;
  });
}
cudaError_t cudaThreadExit() { return cudaDeviceReset(); }

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return guarded([&] {
    context& own = current_context();
    if (limit != cudaLimitMallocHeapSize) return;
    const std::lock_guard lock(own.mutex);
    require(!own.heap);
    own.heap_size = value;
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return guarded([&] {
    require(value);
    require(limit == cudaLimitMallocHeapSize, cudaErrorUnsupportedLimit);
    *value = current_context().heap_size;
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return guarded([&] { current_context().flags = flags; });
}
cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return guarded([&] {
    require(flags);
    *flags = current_context().flags;
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return guarded([&] {
    require(can);
    check_number(device);
    check_number(peer);
    *can = 0;
  });
}
cudaError_t cudaDeviceEnablePeerAccess(int, unsigned) { return last_error() = cudaErrorPeerAccessUnsupported; }
cudaError_t cudaDeviceDisablePeerAccess(int) { return last_error() = cudaErrorPeerAccessNotEnabled; }
