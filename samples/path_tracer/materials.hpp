// What a surface does to a ray.
#pragma once

#include "geometry.hpp"

#include <optional>
#include <random>

using engine = std::minstd_rand;

inline float chance(engine& random) { return std::uniform_real_distribution<float>()(random); }

inline vec3 inside_ball(engine& random) {
  for (;;) {
    const vec3 point{2 * chance(random) - 1, 2 * chance(random) - 1, 2 * chance(random) - 1};
    if (dot(point, point) < 1) return point;
  }
}

struct bounce {
  vec3 direction, tint;
};

class material {
public:
  virtual ~material() = default;
  /// The normal points out of the shape. Empty if the ray is absorbed.
  virtual std::optional<bounce> scatter(vec3 direction, vec3 normal, engine& random) const = 0;
};

class matte final : public material {
public:
  explicit matte(vec3 colour) : colour_(colour) {}

  std::optional<bounce> scatter(vec3, vec3 normal, engine& random) const override {
    return bounce{unit(normal + inside_ball(random)), colour_};
  }

private:
  vec3 colour_;
};

class metal final : public material {
public:
  metal(vec3 colour, float roughness) : colour_(colour), roughness_(roughness) {}

  std::optional<bounce> scatter(vec3 direction, vec3 normal, engine& random) const override {
    const vec3 onward = unit(mirrored(direction, normal) + roughness_ * inside_ball(random));
    if (dot(onward, normal) <= 0) return {};
    return bounce{onward, colour_};
  }

private:
  vec3 colour_;
  float roughness_;
};

class glass final : public material {
public:
  explicit glass(float index) : index_(index) {}

  std::optional<bounce> scatter(vec3 direction, vec3 normal, engine& random) const override {
    const bool enters = dot(direction, normal) < 0;
    const vec3 facing = enters ? normal : -1 * normal;
    const float ratio = enters ? 1 / index_ : index_, cosine = -dot(direction, facing);
    const float inner_squared = 1 - ratio * ratio * (1 - cosine * cosine);
    // Schlick's approximation of the share that is reflected.
    const float head_on = (1 - index_) * (1 - index_) / ((1 + index_) * (1 + index_)), slant = 1 - cosine;
    const float reflected = head_on + (1 - head_on) * slant * slant * slant * slant * slant;
    if (inner_squared < 0 || chance(random) < reflected) return bounce{mirrored(direction, facing), {1, 1, 1}};
    return bounce{unit(ratio * direction + (ratio * cosine - std::sqrt(inner_squared)) * facing), {1, 1, 1}};
  }

private:
  float index_;
};
