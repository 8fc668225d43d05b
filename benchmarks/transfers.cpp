// Copies between a plain vector and a buffer, beside the driver's own pageable transfers.
#include "harness.hpp"
#include "raw_opencl.hpp"

#include <numeric>

namespace {

void benchmark() {
  std::vector<std::uint32_t> host(std::size_t{1} << 26), own(host.size()), theirs(host.size());
  raw_opencl cl("__kernel void unused() {}");
  cl_mem cl_buffer = cl.buffer(host);
  ferry::buffer buffer(host);
  std::iota(host.begin(), host.end(), 0);
  compare("write of 256 MiB",
          {with_ferry([&] { ferry::copy(host, buffer); }), {"OpenCL", [&] { cl.write(host, cl_buffer); }, [] {}}}, 1);
  compare("read of 256 MiB",
          {with_ferry([&] { ferry::copy(buffer, own); }), {"OpenCL", [&] { cl.read(cl_buffer, theirs); }, [] {}}}, 1);
  require(own == host && theirs == host, "the copies");
}

} // namespace

int main() { return run_benchmark(benchmark); }
