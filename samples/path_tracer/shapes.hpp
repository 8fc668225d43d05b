// What a ray can hit: spheres, and a tree of boxes around them.
#pragma once

#include "materials.hpp"

#include <memory>

struct hit {
  float distance = 1e30F;
  vec3 normal{};
  const material* surface = nullptr; ///< Null if nothing has been hit.
};

class shape {
public:
  explicit shape(const box& bounds) : bounds(bounds) {}
  virtual ~shape() = default;
  /// Replaces `nearest` if the ray meets this shape sooner.
  virtual void intersect(const ray& r, hit& nearest) const = 0;

  const box bounds;
};

class sphere final : public shape {
public:
  sphere(vec3 centre, float radius, std::shared_ptr<material> surface)
      : shape({centre - radius * vec3{1, 1, 1}, centre + radius * vec3{1, 1, 1}}), centre_(centre), radius_(radius),
        surface_(std::move(surface)) {}

  void intersect(const ray& r, hit& nearest) const override {
    const vec3 to_centre = centre_ - r.origin;
    const float middle = dot(to_centre, r.direction);
    const vec3 miss = to_centre - middle * r.direction;
    const float half_squared = radius_ * radius_ - dot(miss, miss);
    if (half_squared < 0) return;
    // A ray must not hit the surface that it starts from.
    constexpr float least = 1e-3F;
    const float half = std::sqrt(half_squared), distance = middle - half > least ? middle - half : middle + half;
    if (distance > least && distance < nearest.distance)
      nearest = {distance, 1 / radius_ * (distance * r.direction - to_centre), surface_.get()};
  }

private:
  vec3 centre_;
  float radius_;
  std::shared_ptr<material> surface_;
};

class branch final : public shape {
public:
  branch(std::shared_ptr<shape> first, std::shared_ptr<shape> second)
      : shape(first->bounds.with(second->bounds)), first_(std::move(first)), second_(std::move(second)) {}

  void intersect(const ray& r, hit& nearest) const override {
    if (!bounds.is_met(r, nearest.distance)) return;
    first_->intersect(r, nearest);
    second_->intersect(r, nearest);
  }

private:
  std::shared_ptr<shape> first_, second_;
};
