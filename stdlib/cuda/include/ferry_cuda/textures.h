// Textures and surfaces, as arithmetic over plain memory. The rules are those of CUDA's "Texture Fetching" appendix.
#pragma once

#include <ferry_cuda/integers.h>
#include <ferry_cuda/threads.h>
#include <texture_types.h>

namespace ferry_cuda {

using texture = ferry_cuda_texture;

FERRY_CUDA_DEVICE const texture& texture_at(cudaTextureObject_t object) {
  return *reinterpret_cast<const texture*>(object);
}
FERRY_CUDA_DEVICE char* row_of(const texture& t, int y, int z) {
  return t.data + (size_t(z) * t.size[1] + y) * t.pitch;
}

/// One element's channels, as the numbers that the caller wants.
template <class T> struct texel {
  using channel = typename channels_of<T>::type;
  static constexpr int count = sizeof(T) / sizeof(channel);
  alignas(T) channel channels[count];
};

template <class Channel> __device__ Channel read_channel(const texture& t, const char* at) {
  const bool is_signed = t.kind == cudaChannelFormatKindSigned;
  if (t.channel_size == 4 && sizeof(Channel) == 4) return *reinterpret_cast<const Channel*>(at);
  if (t.kind == cudaChannelFormatKindFloat) return Channel(float(*reinterpret_cast<const _Float16*>(at)));
  const int bits = 8 * t.channel_size;
  const int word =
      bits == 8 ? *reinterpret_cast<const unsigned char*>(at) : *reinterpret_cast<const unsigned short*>(at);
  const int number = !is_signed ? word : bits == 8 ? static_cast<signed char>(word) : static_cast<short>(word);
  if (!std::is_floating_point<Channel>::value || !t.gives_fractions) return Channel(number);
  return Channel(fmaxf(float(number) / float((1 << (bits - is_signed)) - 1), -1));
}

/// A coordinate of -1 stands for the border.
template <class T> __device__ texel<T> read_texel(const texture& t, int x, int y, int z) {
  using channel = typename texel<T>::channel;
  texel<T> found{};
  const char* const element = row_of(t, y, z) + long(x) * t.channels * t.channel_size;
#pragma unroll
  for (int n = 0; n < found.count; ++n)
    if ((x | y | z) < 0)
      found.channels[n] = channel(t.border[n]);
    else if (n < t.channels)
      found.channels[n] = read_channel<channel>(t, element + n * t.channel_size);
  return found;
}

/// The element that an index stands for along one axis.
FERRY_CUDA_DEVICE int address(const texture& t, int axis, int index) {
  const int size = t.size[axis];
  if (unsigned(index) < unsigned(size)) return index;
  if (t.modes[axis] == cudaAddressModeBorder) return -1;
  if (t.modes[axis] == cudaAddressModeClamp) return index < 0 ? 0 : size - 1;
  const int period = t.modes[axis] == cudaAddressModeWrap ? size : 2 * size, place = (index % period + period) % period;
  return place < size ? place : period - 1 - place;
}

/// The two elements along one axis that a coordinate lies between, and the second one's share.
struct neighbours {
  int first = 0, second = 0;
  float weight = 0;

  __device__ explicit neighbours(int only = 0) : first(only), second(only) {}
  __device__ neighbours(const texture& t, int axis, float coordinate) {
    constexpr float farthest = 1 << 30, steps = 256;
    const float scaled = t.has_normalized_coordinates ? coordinate * float(t.size[axis]) : coordinate;
    const float place = fminf(fmaxf(t.interpolates ? scaled - 0.5F : scaled, -farthest), farthest),
                start = floorf(place);
    first = address(t, axis, int(start));
    if (!t.interpolates) return;
    second = address(t, axis, int(start) + 1);
    weight = floorf((place - start) * steps + 0.5F) / steps;
  }
};

template <class T, int Axes> __device__ T sample(const texture& t, neighbours x, neighbours y, neighbours z) {
  if (!std::is_floating_point<typename texel<T>::channel>::value || !t.interpolates)
    return __builtin_bit_cast(T, read_texel<T>(t, x.first, y.first, z.first));
  texel<T> sum{};
#pragma nounroll
  for (int corner = 0; corner < 1 << Axes; ++corner) {
    const auto index = [corner](neighbours along, int bit) { return corner & bit ? along.second : along.first; };
    const auto share = [corner](neighbours along, int bit) { return corner & bit ? along.weight : 1 - along.weight; };
    const float weight = share(x, 1) * share(y, 2) * share(z, 4);
    const texel<T> one = read_texel<T>(t, index(x, 1), index(y, 2), index(z, 4));
#pragma unroll
    for (int n = 0; n < sum.count; ++n) sum.channels[n] += weight == 0 ? 0 : weight * one.channels[n];
  }
  return __builtin_bit_cast(T, sum);
}

FERRY_CUDA_DEVICE neighbours layer_of(const texture& t, int layer) {
  return neighbours(min(max(layer, 0), t.size[2] - 1));
}

/// Null if the mode says to skip the access. `x` counts bytes.
template <class T>
__device__ T* surface_element(cudaSurfaceObject_t object, int x, int y, int z, cudaSurfaceBoundaryMode mode) {
  const texture& t = texture_at(object);
  const int last = t.size[0] * t.channels * t.channel_size - int(sizeof(T));
  const int own_x = min(max(x, 0), last), own_y = min(max(y, 0), t.size[1] - 1), own_z = min(max(z, 0), t.size[2] - 1);
  const bool is_inside = own_x == x && own_y == y && own_z == z;
  if (!is_inside && mode == cudaBoundaryModeTrap) fail("followed a pointer out of a surface");
  return is_inside || mode == cudaBoundaryModeClamp ? reinterpret_cast<T*>(row_of(t, own_y, own_z) + own_x) : nullptr;
}

} // namespace ferry_cuda

template <class T> __device__ T tex1Dfetch(cudaTextureObject_t object, int x) {
  const ferry_cuda::texture& t = ferry_cuda::texture_at(object);
  return unsigned(x) < unsigned(t.size[0]) ? __builtin_bit_cast(T, ferry_cuda::read_texel<T>(t, x, 0, 0)) : T{};
}
template <class T> __device__ T tex1DLayered(cudaTextureObject_t object, float x, int layer) {
  const ferry_cuda::texture& t = ferry_cuda::texture_at(object);
  return ferry_cuda::sample<T, 1>(t, {t, 0, x}, ferry_cuda::neighbours(), ferry_cuda::layer_of(t, layer));
}
template <class T> __device__ T tex2DLayered(cudaTextureObject_t object, float x, float y, int layer) {
  const ferry_cuda::texture& t = ferry_cuda::texture_at(object);
  return ferry_cuda::sample<T, 2>(t, {t, 0, x}, {t, 1, y}, ferry_cuda::layer_of(t, layer));
}
template <class T> __device__ T tex1D(cudaTextureObject_t object, float x) { return tex1DLayered<T>(object, x, 0); }
template <class T> __device__ T tex2D(cudaTextureObject_t object, float x, float y) {
  return tex2DLayered<T>(object, x, y, 0);
}
template <class T> __device__ T tex3D(cudaTextureObject_t object, float x, float y, float z) {
  const ferry_cuda::texture& t = ferry_cuda::texture_at(object);
  return ferry_cuda::sample<T, 3>(t, {t, 0, x}, {t, 1, y}, {t, 2, z});
}
template <class T> __device__ T texCubemap(cudaTextureObject_t object, float x, float y, float z) {
  const float largest = fmaxf(fmaxf(fabsf(x), fabsf(y)), fabsf(z));
  const int axis = fabsf(z) == largest ? 2 : fabsf(y) == largest ? 1 : 0;
  const bool is_back = (axis == 0 ? x : axis == 1 ? y : z) < 0;
  const float across = axis == 0              ? (is_back ? z : -z)
                       : axis == 2 && is_back ? -x
                                              : x,
              down = axis == 1 ? (is_back ? -z : z) : -y;
  return tex2DLayered<T>(object, (across / largest + 1) / 2, (down / largest + 1) / 2, 2 * axis + is_back);
}

template <class T> __device__ void tex1Dfetch(T* to, cudaTextureObject_t object, int x) {
  *to = tex1Dfetch<T>(object, x);
}
template <class T> __device__ void tex1D(T* to, cudaTextureObject_t object, float x) { *to = tex1D<T>(object, x); }
template <class T> __device__ void tex2D(T* to, cudaTextureObject_t object, float x, float y) {
  *to = tex2D<T>(object, x, y);
}
template <class T> __device__ void tex3D(T* to, cudaTextureObject_t object, float x, float y, float z) {
  *to = tex3D<T>(object, x, y, z);
}

#define FERRY_CUDA_UNWRAP(...) __VA_ARGS__
#define FERRY_CUDA_SURFACE(name, parameters, place)                                                                    \
  template <class T>                                                                                                   \
  __device__ void name##read(T* to, cudaSurfaceObject_t object, FERRY_CUDA_UNWRAP parameters,                          \
                             cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {                                    \
    const T* const element = ferry_cuda::surface_element<T>(object, FERRY_CUDA_UNWRAP place, mode);                    \
    *to = element ? *element : T{};                                                                                    \
  }                                                                                                                    \
  template <class T, class... Place> __device__ T name##read(cudaSurfaceObject_t object, Place... where) {             \
    T value;                                                                                                           \
    name##read(&value, object, where...);                                                                              \
    return value;                                                                                                      \
  }                                                                                                                    \
  template <class T>                                                                                                   \
  __device__ void name##write(T value, cudaSurfaceObject_t object, FERRY_CUDA_UNWRAP parameters,                       \
                              cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {                                   \
    if (T *const element = ferry_cuda::surface_element<T>(object, FERRY_CUDA_UNWRAP place, mode)) *element = value;    \
  }
FERRY_CUDA_SURFACE(surf1D, (int x), (x, 0, 0))
FERRY_CUDA_SURFACE(surf2D, (int x, int y), (x, y, 0))
FERRY_CUDA_SURFACE(surf3D, (int x, int y, int z), (x, y, z))
FERRY_CUDA_SURFACE(surf2DLayered, (int x, int y, int layer), (x, y, layer))
#undef FERRY_CUDA_SURFACE
#undef FERRY_CUDA_UNWRAP

template <class... Any>
cudaError_t cudaBindTexture(Any&&...) FERRY_CUDA_LACKS("texture references; use a texture object");
template <class... Any>
cudaError_t cudaBindTextureToArray(Any&&...) FERRY_CUDA_LACKS("texture references; use a texture object");
