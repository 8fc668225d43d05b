#pragma once

#include <ferry/ferry.hpp>

void change_elsewhere(std::vector<int>& cells);
