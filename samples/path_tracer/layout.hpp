// The picture as plain data: the balls, in the order of a tree's leaves, and the camera.
#pragma once

#include "geometry.hpp"

#include <random>
#include <span>
#include <vector>

struct ball {
  enum class finish : unsigned char { matte, metal, glass };

  vec3 centre;
  float radius;
  finish kind;
  vec3 colour;
  float roughness;
};

/// Puts neighbours together: each half of the list is one side of the ground, and so on.
inline void order_for_tree(std::span<ball> balls, bool along_x = true) {
  if (balls.size() < 2) return;
  std::ranges::sort(balls, {}, [&](const ball& one) { return along_x ? one.centre.x : one.centre.z; });
  order_for_tree(balls.first(balls.size() / 2), !along_x);
  order_for_tree(balls.subspan(balls.size() / 2), !along_x);
}

/// Small balls on a spiral around three large ones. The last is the ground.
inline std::vector<ball> lay_out_balls() {
  using enum ball::finish;
  std::vector<ball> balls{{{0, 1, 0}, 1, glass, {}, 0},
                          {{-2.1F, 1, -0.8F}, 1, matte, {0.7F, 0.2F, 0.15F}, 0},
                          {{2.1F, 1, -0.8F}, 1, metal, {0.8F, 0.75F, 0.6F}, 0}};
  std::mt19937 random(1);
  const auto share = [&] { return static_cast<float>(random() % 1000) / 1000; };
  for (int i = 60; i < 560; ++i) {
    constexpr float golden_angle = 2.39996F;
    const float angle = golden_angle * static_cast<float>(i), distance = 0.45F * std::sqrt(static_cast<float>(i));
    const float radius = 0.15F + 0.15F * share();
    const ball::finish kind = i % 11 == 0 ? glass : i % 4 == 0 ? metal : matte;
    balls.push_back({{distance * std::cos(angle), radius, distance * std::sin(angle)},
                     radius,
                     kind,
                     {share(), share(), share()},
                     0.4F * share()});
  }
  order_for_tree(balls);
  balls.push_back({{0, -200, 0}, 200, matte, {0.55F, 0.55F, 0.5F}, 0});
  return balls;
}

struct camera {
  camera(int width, int height) : width(width), height(height) {
    const vec3 ahead = unit(vec3{0, 0.6F, 0} - eye), side = unit(cross(ahead, {0, 1, 0}));
    const float pixel = 0.45F / static_cast<float>(height);
    right = pixel * side;
    down = pixel * cross(ahead, side);
    corner = ahead - 0.5F * static_cast<float>(width) * right - 0.5F * static_cast<float>(height) * down;
  }

  /// Not of length 1.
  constexpr vec3 towards(float x, float y) const { return corner + x * right + y * down; }
  /// An engine's first numbers are alike for seeds that are.
  constexpr unsigned seed_of(int x, int y) const {
    const unsigned spread = static_cast<unsigned>(y * width + x) * 2654435761U;
    return (spread ^ spread >> 15) * 2246822519U >> 2 | 1;
  }

  int width, height;
  vec3 eye{3, 3.2F, 12}, corner, right, down;
};

constexpr vec3 sky(vec3 direction) { return vec3{1, 1, 1} - (0.5F + 0.5F * direction.y) * vec3{0.55F, 0.35F, 0}; }
inline constexpr int most_bounces = 12;
