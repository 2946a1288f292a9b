// Arrays and their views, all released. A mipmap's level is borrowed.
#include "case.h"

int main() {
  const cudaChannelFormatDesc format{32, 0, 0, 0, cudaChannelFormatKindFloat};
  cudaMipmappedArray_t mipmap;
  cudaArray_t level;
  cudaPitchedPtr volume;
  cudaSurfaceObject_t surface;
  cudaResourceDesc view{};
  MUST(cudaMallocMipmappedArray(&mipmap, &format, {64, 64, 0}, 3));
  MUST(cudaGetMipmappedArrayLevel(&level, mipmap, 1));
  MUST(cudaMalloc3D(&volume, {512, 4, 8}));
  MUST(cudaMallocArray(&view.res.array.array, &format, 32, 32, cudaArraySurfaceLoadStore));
  MUST(cudaCreateSurfaceObject(&surface, &view));
  MUST(cudaDestroySurfaceObject(surface));
  MUST(cudaFreeArray(view.res.array.array));
  MUST(cudaFree(volume.ptr));
  MUST(cudaFreeMipmappedArray(mipmap));
  SHOW(cudaFreeArray(nullptr));
  SHOW(cudaFreeMipmappedArray(nullptr));
}
