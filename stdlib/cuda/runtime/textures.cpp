// Arrays, which are plain rows of elements, and the descriptions that make textures and surfaces of memory.
#include "copies.hpp"

using namespace ferry::detail;
using namespace ferry::detail::cuda;

struct cudaArray {
  void* data;
  cudaChannelFormatDesc format;
  cudaExtent size; ///< In elements; no side is 0.
  std::size_t element_size;

  std::size_t pitch() const { return size.width * element_size; }
  cudaPitchedPtr as_rows() const { return {data, pitch(), size.width, size.height}; }
};

namespace {

int channels_in(const cudaChannelFormatDesc& format) {
  const int count = (format.x != 0) + (format.y != 0) + (format.z != 0) + (format.w != 0);
  const bool has_usual_width =
      format.x == 32 || format.x == 16 || (format.x == 8 && format.f != cudaChannelFormatKindFloat);
  require(has_usual_width && count != 3 && format.x + format.y + format.z + format.w == count * format.x,
          cudaErrorInvalidChannelDescriptor);
  return count;
}

/// The array's rows from `x` bytes along row `y`, which must have room for the box.
rows rows_of(cudaArray_const_t array, std::size_t x, std::size_t y, std::size_t width, std::size_t height) {
  require(array && x + width <= array->pitch() && y + height <= array->size.height);
  return {offset_by(array->data, y * array->pitch() + x), array->pitch()};
}

/// One side of a copy in three dimensions.
struct box_side {
  box_side(cudaArray_const_t array, cudaPitchedPtr plain, cudaPos place)
      : memory(array ? array->as_rows() : plain), at(place) {
    require(memory.ptr && !(array && plain.ptr));
    if (array) at.x *= array->element_size;
  }
  rows slice(std::size_t z) const {
    return {offset_by(memory.ptr, ((at.z + z) * memory.ysize + at.y) * memory.pitch + at.x), memory.pitch};
  }

  cudaPitchedPtr memory;
  cudaPos at;
};

ferry_cuda_texture describe(const cudaResourceDesc& resource) {
  cudaArray own{};
  std::size_t pitch = 0;
  if (resource.resType == cudaResourceTypeArray) {
    require(resource.res.array.array, cudaErrorInvalidResourceHandle);
    own = *resource.res.array.array;
    pitch = own.pitch();
  } else if (resource.resType == cudaResourceTypeLinear) {
    const auto& linear = resource.res.linear;
    own = {linear.devPtr, linear.desc, {linear.sizeInBytes * 8 / channels_in(linear.desc) / linear.desc.x, 1, 1}, 0};
  } else {
    require(resource.resType == cudaResourceTypePitch2D);
    const auto& plane = resource.res.pitch2D;
    own = {plane.devPtr, plane.desc, {plane.width, plane.height, 1}, 0};
    pitch = plane.pitchInBytes;
  }
  require(own.data && std::max({own.size.width, own.size.height, own.size.depth}) <= INT_MAX / 2);
  if (!context_with(own.data)) raise("a texture's memory must be from cudaMalloc, and not managed or the host's");
  ferry_cuda_texture made{};
  made.data = static_cast<char*>(own.data);
  made.pitch = pitch;
  std::ranges::copy(std::array{own.size.width, own.size.height, own.size.depth}, made.size);
  made.channels = channels_in(own.format);
  made.channel_size = own.format.x / 8;
  made.kind = own.format.f;
  return made;
}

void add_sampling(const cudaTextureDesc& sampling, ferry_cuda_texture& made) {
  const bool has_integers = made.kind != cudaChannelFormatKindFloat;
  made.has_normalized_coordinates = sampling.normalizedCoords != 0;
  made.interpolates = sampling.filterMode == cudaFilterModeLinear;
  made.gives_fractions = has_integers && sampling.readMode == cudaReadModeNormalizedFloat;
  require(!made.gives_fractions || made.channel_size < 4, cudaErrorInvalidNormSetting);
  require(!made.interpolates || !has_integers || made.gives_fractions, cudaErrorInvalidFilterSetting);
  if (sampling.sRGB != 0) raise("textures in sRGB are not supported");
  // Only normalized coordinates wrap or mirror.
  std::ranges::transform(sampling.addressMode, made.modes, [&](cudaTextureAddressMode mode) {
    return made.has_normalized_coordinates || mode == cudaAddressModeBorder ? mode : cudaAddressModeClamp;
  });
  std::ranges::copy(sampling.borderColor, made.border);
}

unsigned long long upload(const ferry_cuda_texture& made) {
  void* const object = current_context().memory.allocate(sizeof made, true);
  copy(object, &made, sizeof made, completion::if_host);
  return address_of(object);
}

} // namespace

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format, cudaExtent extent, unsigned) {
  return guarded(cudaErrorMemoryAllocation, [&] {
    constexpr std::size_t longest_side = 1 << 18;
    require(array && format && extent.width != 0 &&
            std::max({extent.width, extent.height, extent.depth}) <= longest_side);
    const cudaExtent size{extent.width, std::max<std::size_t>(extent.height, 1),
                          std::max<std::size_t>(extent.depth, 1)};
    const std::size_t element_size = channels_in(*format) * format->x / 8;
    void* const data = current_context().memory.allocate(size.width * size.height * size.depth * element_size);
    *array = new cudaArray{data, *format, size, element_size};
  });
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width, size_t height,
                            unsigned flags) {
  return cudaMalloc3DArray(array, format, {width, height, 0}, flags);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  const std::unique_ptr<cudaArray> owned(array);
  return cudaFree(array ? array->data : nullptr);
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array) {
  return guarded([&] {
    require(format && array);
    *format = array->format;
  });
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t size, cudaMemcpyKind) {
  return guarded([&] { copy(offset_by(rows_of(to, x, y, 0, 1).start, 0), from, size, completion::if_host); });
}
cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t size, cudaMemcpyKind) {
  return guarded([&] { copy(to, rows_of(from, x, y, 0, 1).start, size, completion::if_host); });
}
cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                size_t height, cudaMemcpyKind) {
  return guarded(
      [&] { copy_rows(rows_of(to, x, y, width, height), {from, pitch}, width, height, completion::if_host); });
}
cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                  size_t height, cudaMemcpyKind) {
  return guarded(
      [&] { copy_rows({to, pitch}, rows_of(from, x, y, width, height), width, height, completion::if_host); });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* box) {
  return guarded([&] {
    require(box);
    check_kind(box->kind);
    const box_side from(box->srcArray, box->srcPtr, box->srcPos), to(box->dstArray, box->dstPtr, box->dstPos);
    const cudaArray* const array = box->srcArray ? box->srcArray : box->dstArray;
    const auto [elements, height, depth] = box->extent;
    const std::size_t width = elements * (array ? array->element_size : 1);
    if (from.memory.ysize == height && to.memory.ysize == height)
      return copy_rows(to.slice(0), from.slice(0), width, height * depth, completion::if_host);
    for (std::size_t z = 0; z < depth; ++z) copy_rows(to.slice(z), from.slice(z), width, height, completion::if_host);
  });
}
cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* box, cudaStream_t) { return cudaMemcpy3D(box); }

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling, const cudaResourceViewDesc* view) {
  return guarded(cudaErrorNotSupported, [&] {
    require(texture && resource && sampling);
    require(!view, cudaErrorNotSupported);
    ferry_cuda_texture made = describe(*resource);
    add_sampling(*sampling, made);
    *texture = upload(made);
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface, const cudaResourceDesc* resource) {
  return guarded(cudaErrorNotSupported, [&] {
    require(surface && resource && resource->resType == cudaResourceTypeArray);
    *surface = upload(describe(*resource));
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
  return cudaFreeAsync(as_pointer(texture), nullptr);
}
cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) { return cudaDestroyTextureObject(surface); }
