#include "tests/sim/driver/array.h"

#include <algorithm>
#include <vector>

#include "tests/sim/driver/context.h"
#include "tests/sim/driver/device.h"
#include "tests/sim/driver/export.h"
#include "tests/sim/driver/handle_table.h"
#include "tests/sim/driver/work_queue.h"

struct CUarray_st {
  CUcontext context = nullptr;
  CUDA_ARRAY3D_DESCRIPTOR shape{};
  bool is_level = false;  // Borrowed from a mipmap.
};

struct CUmipmappedArray_st {
  CUcontext context = nullptr;
  std::vector<CUarray> levels{};
};

namespace sim {
namespace {

constinit HandleTable<CUarray_st> arrays;
constinit HandleTable<CUmipmappedArray_st> mipmaps;

std::size_t channel_bytes(CUarray_format format) {
  switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8: return 1;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF: return 2;
    default: return 4;
  }
}

std::size_t backing_bytes(const CUDA_ARRAY3D_DESCRIPTOR& shape) {
  if (shape.Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) return 0;
  return shape.Width * std::max<std::size_t>(shape.Height, 1) * std::max<std::size_t>(shape.Depth, 1) *
         shape.NumChannels * channel_bytes(shape.Format);
}

CUresult create_3d(CUarray* out, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  CUcontext context = nullptr;
  SIM_TRY(usable_context(&context));
  if (!out || !shape || shape->Width == 0 || shape->NumChannels == 0) return CUDA_ERROR_INVALID_VALUE;
  SIM_TRY(charge(context->device, backing_bytes(*shape)));
  return store(out, arrays.create({context, *shape}));
}

CUresult create_array_2d(CUarray* out, const CUDA_ARRAY_DESCRIPTOR* flat) {
  if (!flat) return CUDA_ERROR_INVALID_VALUE;
  const CUDA_ARRAY3D_DESCRIPTOR shape{flat->Width, flat->Height, 0, flat->Format, flat->NumChannels, 0};
  return create_3d(out, &shape);
}

void release_array(CUarray array) {
  refund(array->context->device, backing_bytes(array->shape));
  arrays.destroy(array);
}

CUresult wait_for_device_of(CUcontext context) {
  wait_for(unfinished_on_device(context->device));
  return learn_of_fault(context);
}

CUresult destroy_array(CUarray array) {
  SIM_TRY(check_array(array));
  if (array->is_level) return CUDA_ERROR_INVALID_VALUE;
  SIM_TRY(wait_for_device_of(array->context));
  release_array(array);
  return CUDA_SUCCESS;
}

CUresult get_shape_3d(CUDA_ARRAY3D_DESCRIPTOR* out, CUarray array) {
  SIM_TRY(check_array(array));
  return store(out, array->shape);
}

CUresult get_shape(CUDA_ARRAY_DESCRIPTOR* out, CUarray array) {
  SIM_TRY(check_array(array));
  const CUDA_ARRAY3D_DESCRIPTOR& shape = array->shape;
  return store(out, CUDA_ARRAY_DESCRIPTOR{shape.Width, shape.Height, shape.Format, shape.NumChannels});
}

CUDA_ARRAY3D_DESCRIPTOR halved(CUDA_ARRAY3D_DESCRIPTOR shape) {
  const auto halve = [](std::size_t& length) { length = length > 1 ? length / 2 : length; };
  halve(shape.Width);
  halve(shape.Height);
  if (!(shape.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP))) halve(shape.Depth);
  return shape;
}

void release_mipmap(CUmipmappedArray mipmap) {
  for (CUarray level : mipmap->levels) release_array(level);
  mipmaps.destroy(mipmap);
}

CUresult destroy_mipmap(CUmipmappedArray mipmap) {
  if (!mipmaps.is_live(mipmap)) return CUDA_ERROR_INVALID_HANDLE;
  SIM_TRY(wait_for_device_of(mipmap->context));
  release_mipmap(mipmap);
  return CUDA_SUCCESS;
}

CUresult create_mipmap(CUmipmappedArray* out, const CUDA_ARRAY3D_DESCRIPTOR* largest, unsigned levels) {
  constexpr unsigned kMostLevels = 32;
  CUcontext context = nullptr;
  SIM_TRY(usable_context(&context));
  if (!out || !largest) return CUDA_ERROR_INVALID_VALUE;
  CUmipmappedArray mipmap = mipmaps.create({context});
  for (auto shape = *largest; mipmap->levels.size() < std::clamp(levels, 1U, kMostLevels); shape = halved(shape)) {
    CUarray level = nullptr;
    if (const CUresult status = create_3d(&level, &shape)) {
      release_mipmap(mipmap);
      return status;
    }
    level->is_level = true;
    mipmap->levels.push_back(level);
  }
  return store(out, mipmap);
}

CUresult get_level(CUarray* out, CUmipmappedArray mipmap, unsigned level) {
  if (!mipmaps.is_live(mipmap)) return CUDA_ERROR_INVALID_HANDLE;
  return level < mipmap->levels.size() ? store(out, mipmap->levels[level]) : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

CUresult check_array(CUarray array) { return arrays.is_live(array) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE; }

void sweep_arrays(CUcontext context) {
  mipmaps.for_each([&](CUmipmappedArray mipmap) {
    if (mipmap->context == context) release_mipmap(mipmap);
  });
  arrays.for_each([&](CUarray array) {
    if (array->context == context) release_array(array);
  });
}

SIM_EXPORT(cuArrayCreate, 2000, action, refuse_32_bit_call);
SIM_EXPORT(cuArray3DCreate, 2000, action, refuse_32_bit_call);
SIM_EXPORT(cuArrayCreate_v2, 3020, action, create_array_2d);
SIM_EXPORT(cuArray3DCreate_v2, 3020, action, create_3d);
SIM_EXPORT(cuArrayDestroy, 2000, action, destroy_array);
SIM_EXPORT(cuArrayGetDescriptor_v2, 3020, query, get_shape);
SIM_EXPORT(cuArray3DGetDescriptor_v2, 3020, query, get_shape_3d);
SIM_EXPORT(cuMipmappedArrayCreate, 5000, action, create_mipmap);
SIM_EXPORT(cuMipmappedArrayDestroy, 5000, action, destroy_mipmap);
SIM_EXPORT(cuMipmappedArrayGetLevel, 5000, query, get_level);

}  // namespace sim
