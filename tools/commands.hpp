// The commands of `ferry`. Each returns the exit status, or throws an error for the user.
#pragma once

#include <ferry/error.hpp>

#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace ferry {
class device;
}

namespace ferry::tools {

using command_line = std::vector<std::string>;

int list_devices();
void describe_device(const device& one);
/// For the default device.
int test_device();
/// `what` is "--spirv", "--opencl-c" or empty. Returns how many kernels `bytes` hold.
std::size_t show_kernels(std::string_view bytes, std::string_view what, std::ostream& out);
/// Whether the words after `inspect` have `--c`, `--fortran` or `--cuda`.
bool asks_for_source(const command_line& words);
/// Writes one kernel in that language. Empty if the words make no command.
std::optional<int> export_kernel(const command_line& words);
/// Builds the kernels that `bytes` hold, and returns how many there are.
std::size_t warm(std::string_view bytes);
int profile(const command_line& program);
int profile_trace(const std::string& path);
int compare(const std::string& first_device, const std::string& second_device, const command_line& program,
            double tolerance);
int compare_traces(const std::string& first_path, const std::string& second_path, double tolerance);
int check(const command_line& program);

} // namespace ferry::tools
