#include "interpose/hooks/array_size.h"

#include <algorithm>

namespace gpuleak::hooks {
namespace {

size_t element_bytes(CUarray_format format, size_t channels) {
  switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
    case CU_AD_FORMAT_UNORM_INT16X1:
    case CU_AD_FORMAT_UNORM_INT16X2:
    case CU_AD_FORMAT_UNORM_INT16X4:
    case CU_AD_FORMAT_SNORM_INT16X1:
    case CU_AD_FORMAT_SNORM_INT16X2:
    case CU_AD_FORMAT_SNORM_INT16X4: return 2 * channels;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT: return 4 * channels;
    default: return format >= CU_AD_FORMAT_BC1_UNORM && format <= CU_AD_FORMAT_BC7_UNORM_SRGB ? 1 : channels;
  }
}

}  // namespace

size_t array_bytes(const CUDA_ARRAY_DESCRIPTOR& shape) {
  return array_bytes({shape.Width, shape.Height, 0, shape.Format, shape.NumChannels, 0});
}

size_t array_bytes(const CUDA_ARRAY3D_DESCRIPTOR& shape, unsigned levels) {
  if ((shape.Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) != 0) return 0;
  const bool layered = (shape.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP)) != 0;
  const size_t longest = std::max({shape.Width, shape.Height, layered ? 0 : shape.Depth});
  size_t elements = 0;
  for (unsigned level = 0; level < std::clamp(levels, 1U, 63U) && longest >> level != 0; ++level) {
    const auto reduced = [level](size_t extent) { return std::max<size_t>(extent >> level, 1); };
    elements += reduced(shape.Width) * reduced(shape.Height) * (layered ? shape.Depth : reduced(shape.Depth));
  }
  return elements * element_bytes(shape.Format, shape.NumChannels);
}

}  // namespace gpuleak::hooks
