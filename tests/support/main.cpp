#define CATCH_CONFIG_RUNNER
#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#else
#include <catch2/catch.hpp>
#endif
#include <ferry/ferry.hpp>

#include <iostream>

int main(int argc, char** argv) try {
  const ferry::device device = ferry::default_device();
  std::cout << "On " << device.name() << ", from " << to_string(device.image()) << "\n";
  return Catch::Session().run(argc, argv);
} catch (const std::exception& problem) {
  std::cerr << problem.what() << "\n";
  return 1;
}
