// Points, colours, rays and boxes.
#pragma once

#include <algorithm>
#include <cmath>

struct vec3 {
  float x = 0, y = 0, z = 0;

  friend constexpr vec3 operator+(vec3 a, vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  friend constexpr vec3 operator-(vec3 a, vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  friend constexpr vec3 operator*(vec3 a, vec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
  friend constexpr vec3 operator*(float scale, vec3 a) { return {scale * a.x, scale * a.y, scale * a.z}; }
};

constexpr float dot(vec3 a, vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
constexpr vec3 cross(vec3 a, vec3 b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }
constexpr vec3 lowest(vec3 a, vec3 b) { return {std::min(a.x, b.x), std::min(a.y, b.y), std::min(a.z, b.z)}; }
constexpr vec3 highest(vec3 a, vec3 b) { return {std::max(a.x, b.x), std::max(a.y, b.y), std::max(a.z, b.z)}; }
constexpr vec3 mirrored(vec3 direction, vec3 normal) { return direction - 2 * dot(direction, normal) * normal; }
inline vec3 unit(vec3 a) { return 1 / std::sqrt(dot(a, a)) * a; }

struct ray {
  /// The direction has length 1.
  constexpr ray(vec3 origin, vec3 direction)
      : origin(origin), direction(direction), inverse{1 / direction.x, 1 / direction.y, 1 / direction.z} {}

  vec3 origin, direction, inverse;
};

struct box {
  vec3 low, high;

  constexpr box with(const box& other) const { return {lowest(low, other.low), highest(high, other.high)}; }

  constexpr bool is_met(const ray& r, float limit) const {
    const vec3 a = (low - r.origin) * r.inverse, b = (high - r.origin) * r.inverse;
    const vec3 enters = lowest(a, b), leaves = highest(a, b);
    return std::max(std::max(enters.x, enters.y), std::max(enters.z, 0.F)) <=
           std::min(std::min(leaves.x, leaves.y), std::min(leaves.z, limit));
  }
};
