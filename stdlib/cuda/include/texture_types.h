// What describes a texture or a surface.
#pragma once

#include <driver_types.h>

/// Each is the address of a `ferry_cuda_texture` on the device.
typedef unsigned long long cudaTextureObject_t, cudaSurfaceObject_t;

enum cudaChannelFormatKind {
  cudaChannelFormatKindSigned,
  cudaChannelFormatKindUnsigned,
  cudaChannelFormatKindFloat,
  cudaChannelFormatKindNone
};
enum cudaTextureAddressMode { cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder };
enum cudaTextureFilterMode { cudaFilterModePoint, cudaFilterModeLinear };
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };
enum cudaResourceType { cudaResourceTypeArray, cudaResourceTypeLinear = 2, cudaResourceTypePitch2D };

struct cudaChannelFormatDesc {
  int x, y, z, w;
  enum cudaChannelFormatKind f;
};

struct cudaResourceDesc {
  enum cudaResourceType resType;
  union {
    struct {
      cudaArray_t array;
    } array;
    struct {
      void* devPtr;
      struct cudaChannelFormatDesc desc;
      size_t sizeInBytes;
    } linear;
    struct {
      void* devPtr;
      struct cudaChannelFormatDesc desc;
      size_t width, height, pitchInBytes;
    } pitch2D;
  } res;
  unsigned flags;
};

struct cudaTextureDesc {
  enum cudaTextureAddressMode addressMode[3];
  enum cudaTextureFilterMode filterMode;
  enum cudaTextureReadMode readMode;
  int sRGB;
  float borderColor[4];
  int normalizedCoords;
  unsigned maxAnisotropy;
  enum cudaTextureFilterMode mipmapFilterMode;
  float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
};

struct cudaResourceViewDesc;

struct ferry_cuda_texture {
  char* data;
  size_t pitch;
  int size[3]; ///< In elements. Layers and a cube's faces lie along the last axis.
  int channels, channel_size;
  enum cudaChannelFormatKind kind;
  enum cudaTextureAddressMode modes[3];
  int has_normalized_coordinates, interpolates, gives_fractions;
  float border[4];
};

static __inline__ struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                                     enum cudaChannelFormatKind f) {
  struct cudaChannelFormatDesc made = {x, y, z, w, f};
  return made;
}

#ifdef __cplusplus
#include <type_traits>

namespace ferry_cuda {
/// A number is its own only channel.
template <class T, class = void> struct channels_of {
  using type = T;
};
template <class T> struct channels_of<T, decltype(void(T::x))> {
  using type = typename channels_of<decltype(T::x)>::type;
};
} // namespace ferry_cuda

template <class T> cudaChannelFormatDesc cudaCreateChannelDesc() {
  using channel = typename ferry_cuda::channels_of<T>::type;
  const int bits = 8 * sizeof(channel), count = 8 * sizeof(T) / bits;
  const cudaChannelFormatKind kind = !std::is_integral<channel>::value ? cudaChannelFormatKindFloat
                                     : std::is_signed<channel>::value  ? cudaChannelFormatKindSigned
                                                                       : cudaChannelFormatKindUnsigned;
  return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0, kind};
}
inline cudaChannelFormatDesc cudaCreateChannelDescHalf() { return {16, 0, 0, 0, cudaChannelFormatKindFloat}; }
inline cudaChannelFormatDesc cudaCreateChannelDescHalf2() { return {16, 16, 0, 0, cudaChannelFormatKindFloat}; }
inline cudaChannelFormatDesc cudaCreateChannelDescHalf4() { return {16, 16, 16, 16, cudaChannelFormatKindFloat}; }
#endif
