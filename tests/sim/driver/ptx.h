// What the simulator reads of PTX text: each kernel's name and parameters, and whether it uses global memory.
#pragma once
#include <cstddef>
#include <string>
#include <vector>

namespace sim {

struct KernelParameter {
  std::size_t offset;
  std::size_t bytes;
};

struct Kernel {
  std::string name;
  std::vector<KernelParameter> parameters{};
  bool uses_global_memory = false;

  std::size_t argument_bytes() const {
    return parameters.empty() ? 0 : parameters.back().offset + parameters.back().bytes;
  }
};

// An image has no stated size, so this reads only as far as it looks like PTX.
bool is_ptx(const char* image);
std::vector<Kernel> read_kernels(const char* ptx);

}  // namespace sim
