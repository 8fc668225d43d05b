#include "other.hpp"

namespace {
void change(std::vector<int>& cells) {
  ferry::parallel_for(cells.size(), [&](std::size_t i) { cells[i] *= 3; });
}
} // namespace

void change_elsewhere(std::vector<int>& cells) { change(cells); }
