// Arrays, mipmaps, and the texture and surface objects that view them.
#include "tests/sim/runtime/export.h"

namespace sim {
namespace {

CUarray_format format_of(const cudaChannelFormatDesc& channels) {
  const bool is_signed = channels.f == cudaChannelFormatKindSigned;
  if (channels.f == cudaChannelFormatKindFloat) return channels.x == 16 ? CU_AD_FORMAT_HALF : CU_AD_FORMAT_FLOAT;
  if (channels.x == 8) return is_signed ? CU_AD_FORMAT_SIGNED_INT8 : CU_AD_FORMAT_UNSIGNED_INT8;
  if (channels.x == 16) return is_signed ? CU_AD_FORMAT_SIGNED_INT16 : CU_AD_FORMAT_UNSIGNED_INT16;
  return is_signed ? CU_AD_FORMAT_SIGNED_INT32 : CU_AD_FORMAT_UNSIGNED_INT32;
}

unsigned count_of(const cudaChannelFormatDesc& channels) {
  return (channels.x != 0) + (channels.y != 0) + (channels.z != 0) + (channels.w != 0);
}

CUresult describe(const cudaChannelFormatDesc* channels, cudaExtent extent, unsigned flags,
                  CUDA_ARRAY3D_DESCRIPTOR* out) {
  if (!channels || count_of(*channels) == 0) return runtime_error(cudaErrorInvalidChannelDescriptor);
  *out = {extent.width, extent.height, extent.depth, format_of(*channels), count_of(*channels), flags};
  return CUDA_SUCCESS;
}

CUresult allocate_3d_array(const Driver& driver, CUarray* out, const cudaChannelFormatDesc* channels, cudaExtent extent,
                           unsigned flags) {
  CUDA_ARRAY3D_DESCRIPTOR shape{};
  SIM_TRY(describe(channels, extent, flags, &shape));
  return driver.cuArray3DCreate(out, &shape);
}

CUresult allocate(const Driver& driver, CUarray* out, const cudaChannelFormatDesc* channels, std::size_t width,
                  std::size_t height, unsigned flags) {
  return allocate_3d_array(driver, out, channels, {width, height, 0}, flags);
}

CUresult allocate_mipmap(const Driver& driver, CUmipmappedArray* out, const cudaChannelFormatDesc* channels,
                         cudaExtent extent, unsigned levels, unsigned flags) {
  CUDA_ARRAY3D_DESCRIPTOR shape{};
  SIM_TRY(describe(channels, extent, flags, &shape));
  return driver.cuMipmappedArrayCreate(out, &shape, levels);
}

CUresult free_array(const Driver& driver, CUarray array) { return array ? driver.cuArrayDestroy(array) : CUDA_SUCCESS; }

CUresult free_mipmap(const Driver& driver, CUmipmappedArray mipmap) {
  return mipmap ? driver.cuMipmappedArrayDestroy(mipmap) : CUDA_SUCCESS;
}

CUDA_RESOURCE_DESC translate(const cudaResourceDesc& resource) {
  CUDA_RESOURCE_DESC out{};
  out.resType = static_cast<CUresourcetype>(resource.resType);
  const auto& linear = resource.res.linear;
  const auto& pitched = resource.res.pitch2D;
  switch (resource.resType) {
    case cudaResourceTypeArray: out.res.array = {reinterpret_cast<CUarray>(resource.res.array.array)}; break;
    case cudaResourceTypeMipmappedArray:
      out.res.mipmap = {reinterpret_cast<CUmipmappedArray>(resource.res.mipmap.mipmap)};
      break;
    case cudaResourceTypeLinear:
      out.res.linear = {address_of(linear.devPtr), format_of(linear.desc), count_of(linear.desc), linear.sizeInBytes};
      break;
    case cudaResourceTypePitch2D:
      out.res.pitch2D = {
          address_of(pitched.devPtr), format_of(pitched.desc), count_of(pitched.desc), pitched.width, pitched.height,
          pitched.pitchInBytes};
      break;
  }
  return out;
}

CUresult create_texture(const Driver& driver, CUtexObject* out, const cudaResourceDesc* resource) {
  if (!resource) return CUDA_ERROR_INVALID_VALUE;
  const CUDA_RESOURCE_DESC translated = translate(*resource);
  const CUDA_TEXTURE_DESC sampling{};
  return driver.cuTexObjectCreate(out, &translated, &sampling, nullptr);
}

CUresult create_surface(const Driver& driver, CUsurfObject* out, const cudaResourceDesc* resource) {
  if (!resource) return CUDA_ERROR_INVALID_VALUE;
  const CUDA_RESOURCE_DESC translated = translate(*resource);
  return driver.cuSurfObjectCreate(out, &translated);
}

}  // namespace

SIM_EXPORT(cudaMallocArray, first, allocate);
SIM_EXPORT(cudaMalloc3DArray, first, allocate_3d_array);
SIM_EXPORT(cudaFreeArray, first, free_array);
SIM_EXPORT(cudaMallocMipmappedArray, first, allocate_mipmap);
SIM_EXPORT(cudaGetMipmappedArrayLevel, first, SIM_SAME_AS(cuMipmappedArrayGetLevel));
SIM_EXPORT(cudaFreeMipmappedArray, first, free_mipmap);
SIM_EXPORT(cudaCreateTextureObject, first, create_texture);
SIM_EXPORT(cudaDestroyTextureObject, first, SIM_SAME_AS(cuTexObjectDestroy));
SIM_EXPORT(cudaCreateSurfaceObject, first, create_surface);
SIM_EXPORT(cudaDestroySurfaceObject, first, SIM_SAME_AS(cuSurfObjectDestroy));

SIM_LOCAL_CALL(cudaChannelFormatDesc, cudaCreateChannelDesc, (int x, int y, int z, int w, cudaChannelFormatKind kind)) {
  return {x, y, z, w, kind};
}

}  // namespace sim
