/* Tells gpuleak, under --pools, which pieces of a RAPIDS RMM pool are in use. C++17.
 *
 *   gpuleak::rmm_adaptor checked{pool};
 *   rmm::mr::set_current_device_resource(checked);  // &checked before RMM 26.06
 *
 * A pool that takes its memory from another needs a name of its own: gpuleak::rmm_adaptor{bins, "RMM bins"}. */
#ifndef GPULEAK_RMM_H
#define GPULEAK_RMM_H

#include <cstddef>
#include <rmm/aligned.hpp>
#include <rmm/resource_ref.hpp>
#include <string>
#include <utility>

#include "gpuleak.h"

/* RMM 25.12 moved its base class and renamed its calls, and 26.06 dropped the class. */
#if __has_include(<rmm/mr/device_memory_resource.hpp>)
#include <rmm/mr/device_memory_resource.hpp>
#define GPULEAK_RMM_API 2
#elif __has_include(<rmm/mr/device/device_memory_resource.hpp>)
#include <rmm/mr/device/device_memory_resource.hpp>
#define GPULEAK_RMM_API 1
#else
#define GPULEAK_RMM_API 3
#endif

namespace gpuleak {

#if GPULEAK_RMM_API < 3
/* `upstream` must outlive the adaptor, and the adaptor its buffers. */
class rmm_adaptor final : public rmm::mr::device_memory_resource {
 public:
  explicit rmm_adaptor(rmm::device_async_resource_ref upstream, std::string name = "RMM")
      : upstream_(upstream), name_(std::move(name)) {}

 private:
  void* do_allocate(std::size_t bytes, rmm::cuda_stream_view stream) override {
#if GPULEAK_RMM_API == 1
    void* piece = upstream_.allocate_async(bytes, stream);
#else
    void* piece = upstream_.allocate(stream, bytes, rmm::CUDA_ALLOCATION_ALIGNMENT);
#endif
    if (piece && bytes != 0) gpuleak_pool_alloc(name_.c_str(), piece, bytes);
    return piece;
  }

  void do_deallocate(void* piece, std::size_t bytes, rmm::cuda_stream_view stream) noexcept override {
    /* First, because another thread can get the piece as soon as upstream has it. */
    if (piece && bytes != 0) gpuleak_pool_free(name_.c_str(), piece);
#if GPULEAK_RMM_API == 1
    upstream_.deallocate_async(piece, bytes, stream);
#else
    upstream_.deallocate(stream, piece, bytes, rmm::CUDA_ALLOCATION_ALIGNMENT);
#endif
  }

  rmm::device_async_resource_ref upstream_;
  std::string name_;
};
#else
/* Shares in owning `upstream`, because RMM keeps copies of a resource that can outlive the original. */
class rmm_adaptor final {
 public:
  explicit rmm_adaptor(cuda::mr::any_resource<cuda::mr::device_accessible> upstream, std::string name = "RMM")
      : upstream_(std::move(upstream)), name_(std::move(name)) {}

  void* allocate(cuda::stream_ref stream, std::size_t bytes, std::size_t alignment = rmm::CUDA_ALLOCATION_ALIGNMENT) {
    return taken(upstream_.allocate(stream, bytes, alignment), bytes);
  }
  void* allocate_sync(std::size_t bytes, std::size_t alignment = rmm::CUDA_ALLOCATION_ALIGNMENT) {
    return taken(upstream_.allocate_sync(bytes, alignment), bytes);
  }
  void deallocate(cuda::stream_ref stream, void* piece, std::size_t bytes,
                  std::size_t alignment = rmm::CUDA_ALLOCATION_ALIGNMENT) noexcept {
    upstream_.deallocate(stream, returned(piece, bytes), bytes, alignment);
  }
  void deallocate_sync(void* piece, std::size_t bytes,
                       std::size_t alignment = rmm::CUDA_ALLOCATION_ALIGNMENT) noexcept {
    upstream_.deallocate_sync(returned(piece, bytes), bytes, alignment);
  }

  bool operator==(const rmm_adaptor& other) const { return upstream_ == other.upstream_ && name_ == other.name_; }
  bool operator!=(const rmm_adaptor& other) const { return !(*this == other); }
  friend constexpr void get_property(const rmm_adaptor& /*adaptor*/, cuda::mr::device_accessible) noexcept {}

 private:
  void* taken(void* piece, std::size_t bytes) const {
    if (piece && bytes != 0) gpuleak_pool_alloc(name_.c_str(), piece, bytes);
    return piece;
  }
  /* Before upstream has the piece, because another thread can then get it. */
  void* returned(void* piece, std::size_t bytes) const {
    if (piece && bytes != 0) gpuleak_pool_free(name_.c_str(), piece);
    return piece;
  }

  cuda::mr::any_resource<cuda::mr::device_accessible> upstream_;
  std::string name_;
};
#endif

}  // namespace gpuleak

#undef GPULEAK_RMM_API

#endif
