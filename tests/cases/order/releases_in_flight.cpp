// Each kind of release that does not wait is made while a kernel that needs the resource is pending.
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
  MUST(cudaFree(pooled));                      // expect: freed-in-flight pool-memory bytes=4096
  MUST(cudaFreeAsync(of_graph, owner));        // expect: freed-in-flight graph-memory bytes=4096
  MUST(cuMemUnmap(range.start, range.bytes));  // expect: freed-in-flight vmm-mapping bytes=2097152
  MUST(cudaFreeAsync(plain, owner));           // expect: freed-in-flight device-memory bytes=4096
  finish();

  const cudaChannelFormatDesc format{32, 0, 0, 0, cudaChannelFormatKindFloat};
  const cudaTextureDesc sampling{};
  cudaResourceDesc view{};
  MUST(cudaMallocArray(&view.res.array.array, &format, 32, 32, cudaArraySurfaceLoadStore));

  cudaTextureObject_t texture;
  MUST(cudaCreateTextureObject(&texture, &view, &sampling, nullptr));
  hold(user);
  LAUNCH(kernels.sample, user, texture);
  MUST(cudaDestroyTextureObject(texture));  // expect: freed-in-flight texture-object
  finish();

  cudaSurfaceObject_t surface;
  MUST(cudaCreateSurfaceObject(&surface, &view));
  hold(user);
  LAUNCH(kernels.sample, user, surface);
  MUST(cudaDestroySurfaceObject(surface));  // expect: freed-in-flight surface-object
  finish();

  MUST(cudaFreeArray(view.res.array.array));
}
