// The path tracer's classes, as a CUDA programmer would port them: raw pointers, and an engine in 32 bits.
#include "language.hpp"

#include <stdexcept>

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

/// The numbers of std::minstd_rand, through std::uniform_real_distribution.
struct engine {
  uint32_t state;

  __device__ float chance() {
    state = uint32_t(uint64_t(state) * 48271 % 2147483647);
    return fminf(float(state - 1) / 2147483648.F, 0.99999994F);
  }
  __device__ vec3 inside_ball() {
    for (;;) {
      const vec3 point{2 * chance() - 1, 2 * chance() - 1, 2 * chance() - 1};
      if (dot(point, point) < 1) return point;
    }
  }
};

__device__ vec3 normalised(vec3 a) { return 1 / sqrtf(dot(a, a)) * a; }

struct bounce {
  vec3 direction, tint;
  bool goes_on = true;
};

struct material {
  __device__ virtual bounce scatter(vec3 direction, vec3 normal, engine& random) const = 0;
};

struct matte final : material {
  __device__ explicit matte(vec3 colour) : colour(colour) {}
  __device__ bounce scatter(vec3, vec3 normal, engine& random) const override {
    return {normalised(normal + random.inside_ball()), colour};
  }
  vec3 colour;
};

struct metal final : material {
  __device__ metal(vec3 colour, float roughness) : colour(colour), roughness(roughness) {}
  __device__ bounce scatter(vec3 direction, vec3 normal, engine& random) const override {
    const vec3 onward = normalised(mirrored(direction, normal) + roughness * random.inside_ball());
    return {onward, colour, dot(onward, normal) > 0};
  }
  vec3 colour;
  float roughness;
};

struct glass final : material {
  __device__ explicit glass(float index) : index(index) {}
  __device__ bounce scatter(vec3 direction, vec3 normal, engine& random) const override {
    const bool enters = dot(direction, normal) < 0;
    const vec3 facing = enters ? normal : -1 * normal;
    const float ratio = enters ? 1 / index : index, cosine = -dot(direction, facing);
    const float inner_squared = 1 - ratio * ratio * (1 - cosine * cosine);
    const float head_on = (1 - index) * (1 - index) / ((1 + index) * (1 + index)), slant = 1 - cosine;
    const float reflected = head_on + (1 - head_on) * slant * slant * slant * slant * slant;
    if (inner_squared < 0 || random.chance() < reflected) return {mirrored(direction, facing), {1, 1, 1}};
    return {normalised(ratio * direction + (ratio * cosine - sqrtf(inner_squared)) * facing), {1, 1, 1}};
  }
  float index;
};

struct hit {
  float distance = 1e30F;
  vec3 normal{};
  const material* surface = nullptr;
};

struct shape {
  __device__ explicit shape(const box& bounds) : bounds(bounds) {}
  __device__ virtual void intersect(const ray& r, hit& nearest) const = 0;
  box bounds;
};

struct sphere final : shape {
  __device__ sphere(vec3 centre, float radius, const material* surface)
      : shape({centre - radius * vec3{1, 1, 1}, centre + radius * vec3{1, 1, 1}}), centre(centre), radius(radius),
        surface(surface) {}
  __device__ void intersect(const ray& r, hit& nearest) const override {
    const vec3 to_centre = centre - r.origin;
    const float middle = dot(to_centre, r.direction);
    const vec3 miss = to_centre - middle * r.direction;
    const float half_squared = radius * radius - dot(miss, miss);
    if (half_squared < 0) return;
    constexpr float least = 1e-3F;
    const float half = sqrtf(half_squared), distance = middle - half > least ? middle - half : middle + half;
    if (distance > least && distance < nearest.distance)
      nearest = {distance, 1 / radius * (distance * r.direction - to_centre), surface};
  }
  vec3 centre;
  float radius;
  const material* surface;
};

struct branch final : shape {
  __device__ branch(const shape* first, const shape* second)
      : shape(first->bounds.with(second->bounds)), first(first), second(second) {}
  __device__ void intersect(const ray& r, hit& nearest) const override {
    if (!bounds.is_met(r, nearest.distance)) return;
    first->intersect(r, nearest);
    second->intersect(r, nearest);
  }
  const shape *first, *second;
};

__device__ const material* make_material(const ball& one) {
  if (one.kind == ball::finish::glass) return new glass(1.5F);
  if (one.kind == ball::finish::metal) return new metal(one.colour, one.roughness);
  return new matte(one.colour);
}

__device__ const shape* make_tree(const ball* balls, int count) {
  if (count == 1) return new sphere(balls->centre, balls->radius, make_material(*balls));
  return new branch(make_tree(balls, count / 2), make_tree(balls + count / 2, count - count / 2));
}

__global__ void world_kernel(const shape** world, const ball* balls, int count) {
  *world = new branch(make_tree(balls + count - 1, 1), make_tree(balls, count - 1));
}

__device__ vec3 light_along(const ray& r, const shape& world, int bounces_left, engine& random) {
  hit nearest;
  world.intersect(r, nearest);
  if (!nearest.surface) return sky(r.direction);
  const bounce next = nearest.surface->scatter(r.direction, nearest.normal, random);
  if (!next.goes_on || bounces_left == 0) return {};
  const ray onward(r.origin + nearest.distance * r.direction, next.direction);
  return next.tint * light_along(onward, world, bounces_left - 1, random);
}

__global__ void trace_kernel(vec3* __restrict__ pixels, const shape* const* world, camera view, int samples) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= view.width || y >= view.height) return;
  engine random{view.seed_of(x, y)};
  vec3 sum;
  for (int i = 0; i < samples; ++i) {
    const float across = float(x) + random.chance(), down = float(y) + random.chance();
    sum = sum + light_along({view.eye, normalised(view.towards(across, down))}, **world, most_bounces, random);
  }
  pixels[y * view.width + x] = 1 / float(samples) * sum;
}

/// It grows as std::vector does.
struct digit_vector {
  __device__ ~digit_vector() { free(data); }
  __device__ void push_back(uint32_t digit) {
    if (size == capacity) {
      capacity = max(1, 2 * capacity);
      auto* const larger = static_cast<uint32_t*>(malloc(capacity * sizeof digit));
      for (int i = 0; i < size; ++i) larger[i] = data[i];
      if (data) free(data);
      data = larger;
    }
    data[size++] = digit;
  }
  uint32_t* data = nullptr;
  int size = 0, capacity = 0;
};

__global__ void digits_kernel(uint32_t* __restrict__ out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  digit_vector digits;
  for (uint32_t rest = number_for(i); rest != 0; rest /= 10) digits.push_back(rest % 10);
  uint32_t sum = 0;
  for (int place = 0; place < digits.size; ++place) sum += digits.data[place] * (digits.size - place);
  out[i] = sum;
}

/// Before the first kernel that allocates.
void raise_limits() {
  static const bool is_done = [] {
    check(cudaDeviceSetLimit(cudaLimitStackSize, 4 << 10));
    check(cudaDeviceSetLimit(cudaLimitMallocHeapSize, size_t{256} << 20));
    return true;
  }();
  static_cast<void>(is_done);
}

} // namespace

std::shared_ptr<void> by_cuda::make_world(const ball* balls, int count) {
  raise_limits();
  std::shared_ptr<void> root = allocate(sizeof(shape*));
  world_kernel<<<1, 1>>>(static_cast<const shape**>(root.get()), balls, count);
  wait();
  return root;
}

void by_cuda::trace(vec3* pixels, const void* world, const camera& view, int samples) {
  const dim3 block(16, 8);
  trace_kernel<<<dim3((view.width - 1) / block.x + 1, (view.height - 1) / block.y + 1), block>>>(
      pixels, static_cast<const shape* const*>(world), view, samples);
}

void by_cuda::sum_digits(uint32_t* out, int n) {
  raise_limits();
  digits_kernel<<<(n - 1) / 256 + 1, 256>>>(out, n);
}
