#include "copies.hpp"

#include "host_memory.hpp"

#include <cstring>

namespace ferry::detail::cuda {

namespace {

/// As `context_with`, but it refuses bytes that leave their block. A `ferry::buffer` is in none.
context* owner_of(const void* start, std::size_t size) {
  require(start);
  context* const owner = context_with(start);
  const interval block = owner ? owner->memory.block_at(start) : interval{};
  require(block.empty() || size <= block.end - address_of(start));
  return owner;
}

/// Whether the program has promised to leave the memory alone until a copy is done.
bool is_pinned(const void* address) {
  const std::optional block = host_blocks::instance().find(address);
  return block && block->is != host_blocks::kind::managed;
}

void fill(void* memory, int value, std::size_t size) {
  if (size == 0) return;
  if (const context* owner = owner_of(memory, size))
    return enqueue_fill(access::state(owner->work), {memory, size}, static_cast<std::byte>(value));
  require(host_blocks::instance().find(memory).has_value());
  current_context().synchronise();
  std::memset(memory, value, size);
}

void fill_rows(void* memory, std::size_t pitch, int value, std::size_t width, std::size_t height) {
  require(width <= pitch || height <= 1);
  if (width == pitch) return fill(memory, value, width * height);
  if (height >= many_rows && width != 0)
    if (context* owner = owner_of(memory, rows{memory, pitch}.extent(width, height)))
      return fill_rows_on_device(owner->work, {memory, pitch}, static_cast<std::byte>(value), width, height);
  for (std::size_t row = 0; row < height; ++row) fill(offset_by(memory, row * pitch), value, width);
}

void copy_rows_on_host(rows to, rows from, std::size_t width, std::size_t height) {
  for (std::size_t row = 0; row < height; ++row)
    std::memcpy(offset_by(to.start, row * to.pitch), offset_by(from.start, row * from.pitch), width);
}

/// The rows cross between the host and the device without their gaps, in one transfer.
void copy_rows_packed(context& device, bool is_to_device, rows to, rows from, std::size_t width, std::size_t height) {
  const std::size_t size = width * height;
  const std::shared_ptr<void> room = allocate_storage(access::state(device.work), size, 1, sizeof(unsigned), nullptr);
  const rows on_host = is_to_device ? from : to;
  const bool has_gaps = on_host.pitch != width;
  std::vector<std::byte> packed(has_gaps ? size : 0);
  void* const host_end = has_gaps ? packed.data() : offset_by(on_host.start, 0);
  if (is_to_device) {
    if (has_gaps) {
      // An earlier copy may still be filling the rows.
      device.synchronise();
      copy_rows_on_host({host_end, width}, from, width, height);
    }
    copy(room.get(), host_end, size, completion::if_host);
    copy_rows_on_device(device.work, to, {room.get(), width}, width, height);
  } else {
    copy_rows_on_device(device.work, {room.get(), width}, from, width, height);
    copy(host_end, room.get(), size, completion::if_host);
    if (has_gaps) copy_rows_on_host(to, {host_end, width}, width, height);
  }
}

cudaError_t checked_copy(void* to, const void* from, std::size_t size, cudaMemcpyKind kind, completion wait) {
  return guarded([&] {
    check_kind(kind);
    copy(to, from, size, wait);
  });
}

cudaError_t checked_rows(rows to, rows from, std::size_t width, std::size_t height, cudaMemcpyKind kind,
                         completion wait) {
  return guarded([&] {
    check_kind(kind);
    copy_rows(to, from, width, height, wait);
  });
}

} // namespace

void copy(void* to, const void* from, std::size_t size, completion wait) {
  const context& own = current_context();
  if (size == 0) return;
  const context *const source = owner_of(from, size), *const target = owner_of(to, size);
  if (source && target && source != target) {
    // Devices share no context, so the bytes pass through the host.
    std::vector<std::byte> between(size);
    copy(between.data(), from, size, completion::if_host);
    return copy(to, between.data(), size, completion::if_host);
  }
  const bool may_return = wait == completion::later && is_pinned(source ? to : from);
  enqueue_copy(access::state((source   ? *source
                              : target ? *target
                                       : own)
                                 .work),
               {from, size}, to, may_return ? completion::later : completion::if_host);
}

void copy_rows(rows to, rows from, std::size_t width, std::size_t height, completion wait) {
  require(height <= 1 || (width <= to.pitch && width <= from.pitch), cudaErrorInvalidPitchValue);
  if (height <= 1 || width == 0 || (width == to.pitch && width == from.pitch))
    return copy(offset_by(to.start, 0), from.start, width * height, wait);
  context *const source = owner_of(from.start, from.extent(width, height)), *const target = owner_of(
                                                                                to.start, to.extent(width, height));
  context* const device = source ? source : target;
  const bool stays_on_one = device && (!source || !target || source == target);
  if (stays_on_one && height >= many_rows)
    return source == target ? copy_rows_on_device(device->work, to, from, width, height)
                            : copy_rows_packed(*device, device == target, to, from, width, height);
  for (std::size_t row = 0; row < height; ++row) {
    void *const into = offset_by(to.start, row * to.pitch), *const out_of = offset_by(from.start, row * from.pitch);
    if (stays_on_one)
      enqueue_copy(access::state(device->work), {out_of, width}, into, completion::later);
    else
      copy(into, out_of, width, wait);
  }
  if (stays_on_one && source != target) device->work.wait();
}

} // namespace ferry::detail::cuda

using namespace ferry::detail::cuda;
using ferry::detail::completion;

cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return checked_copy(to, from, size, kind, completion::if_host);
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind, cudaStream_t) {
  return checked_copy(to, from, size, kind, completion::later);
}
cudaError_t cudaMemcpyPeer(void* to, int, const void* from, int, size_t size) {
  return cudaMemcpy(to, from, size, cudaMemcpyDefault);
}
cudaError_t cudaMemcpyPeerAsync(void* to, int, const void* from, int, size_t size, cudaStream_t) {
  return cudaMemcpy(to, from, size, cudaMemcpyDefault);
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return checked_rows({to, to_pitch}, {from, from_pitch}, width, height, kind, completion::if_host);
}
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t) {
  return checked_rows({to, to_pitch}, {from, from_pitch}, width, height, kind, completion::later);
}

cudaError_t cudaMemset2D(void* memory, size_t pitch, int value, size_t width, size_t height) {
  return guarded([&] { fill_rows(memory, pitch, value, width, height); });
}
cudaError_t cudaMemset2DAsync(void* memory, size_t pitch, int value, size_t width, size_t height, cudaStream_t) {
  return cudaMemset2D(memory, pitch, value, width, height);
}
cudaError_t cudaMemset(void* memory, int value, size_t size) { return cudaMemset2D(memory, size, value, size, 1); }
cudaError_t cudaMemsetAsync(void* memory, int value, size_t size, cudaStream_t) {
  return cudaMemset(memory, value, size);
}

cudaError_t cudaMemset3D(cudaPitchedPtr memory, int value, cudaExtent extent) {
  return guarded([&] {
    for (std::size_t z = 0; z < extent.depth; ++z)
      fill_rows(offset_by(memory.ptr, z * memory.ysize * memory.pitch), memory.pitch, value, extent.width,
                extent.height);
  });
}
