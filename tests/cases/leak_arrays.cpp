// A mipmap, a 3D block, an array and a surface over it are all kept.
#include "case.h"

int main() {
  const cudaChannelFormatDesc format{32, 0, 0, 0, cudaChannelFormatKindFloat};
  cudaMipmappedArray_t mipmap;
  cudaArray_t level;
  cudaPitchedPtr volume;
  cudaSurfaceObject_t surface;
  cudaResourceDesc view{};
  MUST(cudaMallocMipmappedArray(&mipmap, &format, {64, 64, 0}, 3));  // expect: leak array
  MUST(cudaGetMipmappedArrayLevel(&level, mipmap, 1));
  MUST(cudaMalloc3D(&volume, {512, 4, 8}));  // expect: leak device-memory bytes=16384
  MUST(cudaMallocArray(&view.res.array.array, &format, 32, 32, cudaArraySurfaceLoadStore));  // expect: leak array bytes=4096
  MUST(cudaCreateSurfaceObject(&surface, &view));  // expect: leak surface-object
}
