// Builds the scene, and finds a pixel's colour. Like the rest of the tracer, it knows nothing of devices.
#pragma once

#include "layout.hpp"
#include "shapes.hpp"

inline std::shared_ptr<material> make_material(const ball& one) {
  if (one.kind == ball::finish::glass) return std::make_shared<glass>(1.5F);
  if (one.kind == ball::finish::metal) return std::make_shared<metal>(one.colour, one.roughness);
  return std::make_shared<matte>(one.colour);
}

inline std::shared_ptr<shape> make_tree(std::span<const ball> balls) {
  if (balls.size() == 1) return std::make_shared<sphere>(balls[0].centre, balls[0].radius, make_material(balls[0]));
  const std::size_t half = balls.size() / 2;
  return std::make_shared<branch>(make_tree(balls.first(half)), make_tree(balls.subspan(half)));
}

inline std::shared_ptr<shape> make_world(std::span<const ball> balls) {
  return std::make_shared<branch>(make_tree(balls.last(1)), make_tree(balls.first(balls.size() - 1)));
}

inline vec3 light_along(const ray& r, const shape& world, int bounces_left, engine& random) {
  hit nearest;
  world.intersect(r, nearest);
  if (!nearest.surface) return sky(r.direction);
  const std::optional<bounce> next = nearest.surface->scatter(r.direction, nearest.normal, random);
  if (!next || bounces_left == 0) return {};
  const ray onward(r.origin + nearest.distance * r.direction, next->direction);
  return next->tint * light_along(onward, world, bounces_left - 1, random);
}

inline vec3 colour_of_pixel(const shape& world, const camera& view, int x, int y, int samples) {
  engine random(view.seed_of(x, y));
  vec3 sum;
  for (int i = 0; i < samples; ++i) {
    const float across = static_cast<float>(x) + chance(random), down = static_cast<float>(y) + chance(random);
    sum = sum + light_along({view.eye, unit(view.towards(across, down))}, world, most_bounces, random);
  }
  return 1 / static_cast<float>(samples) * sum;
}
