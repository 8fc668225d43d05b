// Verdicts in words.
#pragma once

#include "search.hpp"

#include <ostream>

namespace ferry::prove {

/// `traced` are the launches of a trace, if the verdict is for those.
void print_assumptions(const kernel& code, const verdict& proof, const std::vector<launches>& traced,
                       std::ostream& out);
void print_witness(const kernel& code, const verdict& found, std::ostream& out);

/// The line of the kernel's last write to memory outside its group, which tells kernels of one launch site apart.
std::optional<std::string> line_of_result(const kernel& code);

} // namespace ferry::prove
