// A path tracer, written as for a CPU: a tree of shared_ptr, virtual materials, recursion and <random>. Only the loop
// over the pixels names Ferry. Usage: path_tracer [FILE.ppm [WIDTH [SAMPLES]]]
#include "scene.hpp"

#include <ferry/ferry.hpp>

#include <charconv>
#include <fstream>
#include <iostream>

namespace {

int number_from(std::string_view text, const char* name, int least, int most) {
  int number = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (problem != std::errc{} || end != text.data() + text.size() || number < least || number > most)
    throw std::invalid_argument(name + (" must be from " + std::to_string(least)) + " to " + std::to_string(most));
  return number;
}

/// In bands, so that it can show its progress.
std::vector<vec3> render(const shape& world, const camera& view, int samples) {
  std::vector<vec3> pixels(static_cast<std::size_t>(view.width) * view.height);
  const int band = (view.height + 3) / 4;
  for (int top = 0; top < view.height; top += band) {
    const int rows = std::min(band, view.height - top);
    ferry::parallel_for(ferry::extent(rows, view.width), [&](int row, int x) {
      pixels[(top + row) * view.width + x] = colour_of_pixel(world, view, x, top + row, samples);
    });
    std::cerr << '\r' << 100 * (top + rows) / view.height << '%';
  }
  std::cerr << '\n';
  return pixels;
}

void write_picture(std::ostream& file, const std::vector<vec3>& pixels, const camera& view) {
  file << "P6\n" << view.width << ' ' << view.height << "\n255\n";
  for (const vec3& pixel : pixels)
    for (const float part : {pixel.x, pixel.y, pixel.z})
      file.put(static_cast<char>(std::lround(255 * std::sqrt(std::clamp(part, 0.F, 1.F)))));
}

/// A last bit can send a ray elsewhere, so some pixels may differ.
bool agrees_with_host(const std::vector<vec3>& pixels, const shape& world, const camera& view, int samples) {
  constexpr std::size_t tried = 100;
  float error = 0;
  for (std::size_t i = 0; i < tried; ++i) {
    const auto at = static_cast<int>(pixels.size() * i / tried);
    const vec3 difference = pixels[at] - colour_of_pixel(world, view, at % view.width, at / view.width, samples);
    error += std::sqrt(dot(difference, difference));
  }
  return error / tried < 0.03F;
}

} // namespace

int main(int argc, char** argv) try {
  const std::string path = argc > 1 ? argv[1] : "balls.ppm";
  const int width = argc > 2 ? number_from(argv[2], "the width", 16, 16384) : 640;
  const int samples = argc > 3 ? number_from(argv[3], "the samples for each pixel", 1, 100000) : 16;
  std::ofstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot write " + path);

  const std::shared_ptr<shape> world = make_world(lay_out_balls());
  const camera view(width, width * 9 / 16);
  const std::vector<vec3> pixels = render(*world, view, samples);
  write_picture(file, pixels, view);
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
  const bool agrees = agrees_with_host(pixels, *world, view, samples);
  std::cout << "Wrote " << path << ", which " << (agrees ? "agrees with" : "DIFFERS from") << " the host\n";
  return agrees ? 0 : 1;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
