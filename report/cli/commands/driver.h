// The few driver calls that the doctor makes. The driver is opened at run time, as login nodes have none.
#pragma once
#include <cstdint>
#include <stdexcept>
#include <string>

namespace gpuleak::cli {

struct DriverError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Everything here throws DriverError.
class Driver {
 public:
  Driver();

  [[nodiscard]] int version() const;  // 13000 for CUDA 13.0
  [[nodiscard]] int device_count() const;
  [[nodiscard]] std::string device_name() const;

  // These work on the first GPU.
  void open_context() const;
  [[nodiscard]] uint64_t allocate(size_t bytes) const;
  void free(uint64_t address) const;

 private:
  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const;
  [[nodiscard]] int first_device() const;

  void* library_;
};

}  // namespace gpuleak::cli
