// Block motion search between two frames.
#include "motion_search.hpp"
#include "sample.hpp"

int main() {
  return run_sample("A motion search", [] {
    const motion_problem p{.blocks = 3, .reach = 5};
    const auto frame = random_numbers<std::uint8_t>(p.side() * p.side(), 256);
    // Everything moves up by two and left by three.
    std::vector<std::uint8_t> next(frame.begin() + 2 * p.side() + 3, frame.end());
    next.resize(frame.size());
    std::vector<int> shifts(p.blocks * p.blocks);
    motion_search(p, frame, next, shifts);
    return shifts == motion_search_on_host(p, frame, next) && shifts.front() == 2 * p.reach + 3;
  });
}
