#pragma once

inline float shared_large[100000];

inline int* shared_static() {
  static int values[3];
  return values;
}

const char* literal_of_other();
const double* table_of_other();
