// Each kind of release that does not wait is made after the kernel that needs the resource has finished.
#include "../case.h"

#include "kernels.h"
#include "order_case.h"

int main() {
  const Fixture fixture;
  const Kernels kernels;
  const Range range;
  char *pooled = pool_block(), *plain = device_block(), *of_graph;
  MUST(cudaGraphLaunch(instantiated(captured([&] { MUST(cudaMallocAsync(&of_graph, kBytes, user)); })), user));
  finish();

  hold(user);
  for (char* p : {pooled, plain, of_graph}) LAUNCH(kernels.fill, user, p);
  LAUNCH(kernels.fill, user, range.start);
  finish();
  MUST(cudaFree(pooled));
  MUST(cudaFreeAsync(of_graph, owner));
  MUST(cuMemUnmap(range.start, range.bytes));
  MUST(cudaFreeAsync(plain, owner));
  finish();

  const cudaChannelFormatDesc format{32, 0, 0, 0, cudaChannelFormatKindFloat};
  const cudaTextureDesc sampling{};
  cudaResourceDesc view{};
  MUST(cudaMallocArray(&view.res.array.array, &format, 32, 32, cudaArraySurfaceLoadStore));

  cudaTextureObject_t texture;
  MUST(cudaCreateTextureObject(&texture, &view, &sampling, nullptr));
  hold(user);
  LAUNCH(kernels.sample, user, texture);
  finish();
  hold(user);
  LAUNCH(kernels.repeat, user, size_t{texture});  // a count that happens to equal the object's number
  MUST(cudaDestroyTextureObject(texture));
  finish();

  cudaSurfaceObject_t surface;
  MUST(cudaCreateSurfaceObject(&surface, &view));
  hold(user);
  LAUNCH(kernels.sample, user, surface);
  finish();
  MUST(cudaDestroySurfaceObject(surface));
  finish();

  MUST(cudaFreeArray(view.res.array.array));
}
