// Leaves the only right copy of some memory on the device, for tests of what the host may then do with it.
#pragma once

#include <ferry/ferry.hpp>

#include <cerrno>
#include <cstdlib>
#include <span>
#include <stdexcept>
#include <sys/syscall.h>
#include <unistd.h>

/// The only kernel of these tests.
inline void flip_on_device(void* start, std::size_t size, unsigned char bits) {
  const std::span bytes(static_cast<unsigned char*>(start), size);
  ferry::parallel_for(size, [bytes, bits](std::size_t i) { bytes[i] ^= bits; });
}

/// It asks by a system call that Ferry does not intercept.
inline bool is_unreadable(const void* address) { return syscall(SYS_access, address, F_OK) != 0 && errno == EFAULT; }

/// The imitated GPUs have memory of their own. On other drivers these tests show that the hooks do no harm.
inline bool pages_get_protected() { return std::getenv("LAYER_IMITATES") != nullptr; }

/// Spoils the bytes on the host, and has a kernel put them right.
inline void rewrite_on_device(void* start, std::size_t size) {
  constexpr unsigned char bits = 0x5a;
  for (unsigned char& byte : std::span(static_cast<unsigned char*>(start), size)) byte ^= bits;
  flip_on_device(start, size, bits);
}

/// The same, and makes sure that the test is not an empty one. So it also fails if an earlier loan was never returned.
inline void send_away(void* start, std::size_t size) {
  rewrite_on_device(start, size);
  // A slab that comes home after each launch would soon be left there.
  constexpr int quiet_launches = 5;
  for (int i = 0; i < quiet_launches; ++i) flip_on_device(start, 1, 0);
  if (pages_get_protected() && !is_unreadable(start)) throw std::logic_error("the memory has stayed at home");
}

template <class Container> auto* away(Container& elements) {
  send_away(elements.data(), elements.size() * sizeof *elements.data());
  return elements.data();
}
