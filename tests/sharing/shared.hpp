// Declarations only: each definition is in another file than the kernel that uses it.
#pragma once

#include <vector>

struct shape {
  virtual ~shape() = default;
  virtual int area(int scale) const = 0;
};

// library.cpp
struct counter {
  explicit counter(int start);
  int next();
  int value;
};
extern std::vector<int> weights;
int weighted(int x);
void set_offset(int to);
const shape& make_shape(int corners);
int (*pick_step(bool up))(int);

// neighbour.cpp
int from_neighbour(int x);
int launch_in_neighbour(int x);

// main.cpp
int from_main(int x);
