// Z3 keeps a time limit only while it searches. Simplifying a formula, or freeing it, may take minutes.
#pragma once

#include <chrono>
#include <functional>
#include <string>

namespace ferry::prove {

/// Runs `work` in a copy of this process, and returns its text. Throws `undecided` if it has not returned by `end`.
std::string run_until(std::chrono::steady_clock::time_point end, const std::function<std::string()>& work);

} // namespace ferry::prove
