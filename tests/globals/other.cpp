#include "shared.hpp"

static const double table[] = {1, 2, 3};

const char* literal_of_other() { return shared_static()[0] == 0 && shared_large[0] == 0 ? "a literal" : nullptr; }
const double* table_of_other() { return table; }
