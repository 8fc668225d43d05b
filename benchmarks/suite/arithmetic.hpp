// The flat kernels whose time goes to arithmetic.
#pragma once

#include "workload.hpp"

#include <cassert>
#include <cmath>

namespace {

KERNEL void adam(int i, float* weights, float* means, float* squares, const float* gradients, float decay,
                 float slow_decay, int steps) {
  for (int step = 1; step <= steps; ++step) {
    const float gradient = gradients[i], time = static_cast<float>(step);
    means[i] = decay * means[i] + (1 - decay) * gradient;
    squares[i] = slow_decay * squares[i] + (1 - slow_decay) * gradient * gradient;
    assert(squares[i] >= 0);
    const float mean = means[i] / (1 - powf(decay, time)), square = squares[i] / (1 - powf(slow_decay, time));
    weights[i] -= 1e-3F * mean / (sqrtf(square) + 1e-8F);
  }
}
inline void set_up_adam(suite::workload& w) {
  const int n = w.size(1 << 21, 1 << 16);
  const float* gradients = w.random(n, -1.F, 1.F);
  float *weights = w.result(w.random_values(n, -1.F, 1.F), 1e-4), *means = w.result<float>(n, 1e-4);
  float* squares = w.result<float>(n, 1e-4);
  w.run = [=] { for_each<adam>(n, weights, means, squares, gradients, 0.9F, 0.999F, 8); };
}

struct alignas(16) particle {
  float x, y, z, mass;
};
inline const particle* make_particles(suite::workload& w, int n) {
  const std::vector<float> numbers = w.random_values(4 * n, 0.F, 1.F);
  return w.array(n,
                 [&](int i) { return particle{numbers[i], numbers[n + i], numbers[2 * n + i], numbers[3 * n + i]}; });
}

/// A softened force, less a polynomial that stands for its long-range part, from the particles within a cut-off.
KERNEL void short_range_force(int i, float* forces, const particle* all, int n, int near, float cut_off, float soft) {
  assert(near <= n);
  const particle own = all[i];
  float x = 0, y = 0, z = 0;
  for (int j = 0; j < near; ++j) {
    const float dx = all[j].x - own.x, dy = all[j].y - own.y, dz = all[j].z - own.z;
    const float r2 = dx * dx + dy * dy + dz * dz, mass = r2 < cut_off ? all[j].mass : 0;
    const float far = 0.27F + r2 * (-0.075F + r2 * (0.011F + r2 * (-0.0011F + r2 * 6e-5F)));
    const float scale = mass * (powf(r2 + soft, -1.5F) - far);
    x += scale * dx;
    y += scale * dy;
    z += scale * dz;
  }
  forces[i] = x;
  forces[n + i] = y;
  forces[2 * n + i] = z;
}
inline void set_up_short_range_force(suite::workload& w) {
  const int n = w.size(1 << 18, 1 << 11), near = w.size(1024, 256);
  const particle* all = make_particles(w, n);
  float* forces = w.result<float>(3 * n, 1e-2);
  // The cut-off takes in every pair, since a last bit would otherwise decide on some.
  w.run = [=] { for_each<short_range_force>(n, forces, all, n, near, 4.F, 0.1F); };
}

KERNEL void pull(int i, float* forces, const particle* all, int n) {
  assert(i < n);
  const particle own = all[i];
  float x = 0, y = 0, z = 0;
  for (int j = 0; j < n; ++j) {
    const particle other = all[j];
    const float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
    const float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 1), scale = other.mass * inverse * inverse * inverse;
    x += scale * dx;
    y += scale * dy;
    z += scale * dz;
  }
  forces[i] = x;
  forces[n + i] = y;
  forces[2 * n + i] = z;
}
inline void set_up_n_body(suite::workload& w) {
  const int n = w.size(33792, 2048);
  const particle* all = make_particles(w, n);
  float* forces = w.result<float>(3 * n, 5e-2);
  w.run = [=] { for_each<pull>(n, forces, all, n); };
}

/// Abramowitz and Stegun's approximation, 26.2.17.
KERNEL float normal_share(float d) {
  const float k = 1 / (1 + 0.2316419F * fabsf(d));
  const float tail = 0.39894228F * expf(-0.5F * d * d) * k *
                     (0.31938153F + k * (-0.35656378F + k * (1.7814779F + k * (-1.821256F + k * 1.3302744F))));
  return d > 0 ? 1 - tail : tail;
}
KERNEL void price(int i, float* calls, float* puts, const float* spots, const float* strikes, const float* years,
                  float rate, float volatility) {
  assert(years[i] > 0);
  const float spread = volatility * sqrtf(years[i]), paid = strikes[i] * expf(-rate * years[i]);
  const float d = (logf(spots[i] / strikes[i]) + rate * years[i]) / spread + 0.5F * spread;
  const float first = normal_share(d), second = normal_share(d - spread);
  calls[i] = spots[i] * first - paid * second;
  puts[i] = paid * (1 - second) - spots[i] * (1 - first);
}
inline void set_up_options(suite::workload& w) {
  const int n = w.size(1 << 24, 1 << 19);
  const float *spots = w.random(n, 5.F, 30.F), *strikes = w.random(n, 1.F, 100.F), *years = w.random(n, 0.25F, 10.F);
  float *calls = w.result<float>(n, 1e-3), *puts = w.result<float>(n, 1e-3);
  w.run = [=] { for_each<price>(n, calls, puts, spots, strikes, years, 0.02F, 0.3F); };
}

KERNEL double next_share(std::uint64_t& state) {
  state = state * 6364136223846793005 + 1442695040888963407;
  return (static_cast<double>(state >> 12) + 0.5) * 0x1p-52;
}
/// The mean of one path of a geometric Brownian motion.
KERNEL void walk_path(int i, double* means, double drift, double volatility, int steps) {
  assert(steps > 0);
  std::uint64_t state = static_cast<std::uint64_t>(i) * 0x9E3779B97F4A7C15;
  double value = 1, sum = 0;
  for (int step = 0; step < steps; ++step) {
    const double radius = sqrt(-2 * log(next_share(state)));
    value *= exp(drift + volatility * radius * cos(6.283185307179586 * next_share(state)));
    sum += value;
  }
  means[i] = sum / steps;
}
inline void set_up_monte_carlo(suite::workload& w) {
  const int n = w.size(1 << 20, 1 << 13);
  auto* means = w.result<double>(n, 1e-9);
  w.run = [=] { for_each<walk_path>(n, means, 1e-4, 0.02, 32); };
}

/// A bilateral filter. `in` has a border of `reach`.
KERNEL void smooth(int y, int x, float* out, const float* in, int width, int reach, float in_space, float in_value) {
  const int row = width + 2 * reach, centre = (y + reach) * row + x + reach;
  float sum = 0, weights = 0;
  for (int dy = -reach; dy <= reach; ++dy)
    for (int dx = -reach; dx <= reach; ++dx) {
      const float value = in[centre + dy * row + dx], change = value - in[centre];
      const float weight = expf(-static_cast<float>(dx * dx + dy * dy) / in_space - change * change / in_value);
      sum += weight * value;
      weights += weight;
    }
  assert(weights > 0);
  out[y * width + x] = sum / weights;
}
inline void set_up_bilateral_filter(suite::workload& w) {
  const int n = w.size(2000, 200), reach = 3;
  const float* in = w.random((n + 2 * reach) * (n + 2 * reach), 0.F, 1.F);
  float* out = w.result<float>(n * n, 1e-4);
  w.run = [=] { for_each_2d<smooth>(n, n, out, in, n, reach, 8.F, 0.1F); };
}

KERNEL void gelu(int i, float* out, const float* in, const float* bias, int width) {
  assert(width > 0);
  const float x = in[i] + bias[i % width];
  out[i] = 0.5F * x * (1 + tanhf(0.79788456F * (x + 0.044715F * x * x * x)));
}
inline void set_up_gelu(suite::workload& w) {
  const int width = 3072, n = width * w.size(8192, 256);
  const float *in = w.random(n, -3.F, 3.F), *bias = w.random(width, -1.F, 1.F);
  float* out = w.result<float>(n, 2e-3);
  w.run = [=] { for_each<gelu>(n, out, in, bias, width); };
}

/// The step of k-means that finds each point's nearest centre. `points` has a row for each feature.
KERNEL void nearest_centre(int i, int* nearest, const float* points, const float* centres, int n, int features,
                           int count) {
  assert(count > 0);
  float least = 1e30F;
  int best = 0;
  for (int centre = 0; centre < count; ++centre) {
    float distance = 0;
    for (int k = 0; k < features; ++k) {
      const float step = points[k * n + i] - centres[centre * features + k];
      distance += step * step;
    }
    if (distance < least) {
      least = distance;
      best = centre;
    }
  }
  nearest[i] = best;
}
inline void set_up_k_means(suite::workload& w) {
  const int n = w.size(1000000, 30000), features = 20, count = 24;
  // Whole numbers, so that no rounding breaks a tie.
  const auto whole = [](int i) { return static_cast<float>(suite::scrambled(i) % 256); };
  const float *points = w.array(n * features, whole), *centres = w.array(count * features, whole);
  int* nearest = w.result<int>(n);
  w.run = [=] { for_each<nearest_centre>(n, nearest, points, centres, n, features, count); };
}

} // namespace
