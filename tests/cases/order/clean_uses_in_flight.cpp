// Pool memory is freed on one stream after a wait for each kind of use on another.
#include "../case.h"

#include "kernels.h"
#include "order_case.h"

int main() {
  const Fixture fixture;
  const Kernels kernels;
  const LibraryKernel from_library(kIdleKernels, "_Z4fillPc");
  char *source = pool_block(), *target = pool_block(), *rows = pool_block(), *plane = pool_block();
  char *volume = pool_block(), *argument = pool_block(), *inside = pool_block(), *other = pool_block();
  char* replayed = pool_block();
  cudaMemcpy3DParms box{};
  box.srcPtr = {spare, 64, 64, 8};
  box.dstPtr = {volume, 64, 64, 8};
  box.extent = {32, 4, 2};
  box.kind = kAcross;
  const cudaGraphExec_t exec = instantiated(captured([&] { LAUNCH(kernels.fill, user, replayed); }));
  MUST(cudaGraphLaunch(exec, user));
  LAUNCH(from_library, user, other);
  finish();

  hold(user);
  MUST(cudaMemcpyAsync(target, source, kBytes, kAcross, user));
  MUST(cudaMemset2DAsync(rows, 64, 0, 32, 8, user));
  MUST(cudaMemcpy2DAsync(spare, 64, plane, 64, 32, 8, kAcross, user));
  MUST(cudaMemcpy3DAsync(&box, user));
  LAUNCH(kernels.fill, user, argument);
  LAUNCH(kernels.fill, user, inside + 1000);
  LAUNCH(from_library, user, other);
  MUST(cudaGraphLaunch(exec, user));
  order(user, owner);
  MUST(cudaFreeAsync(source, owner));
  MUST(cudaFreeAsync(target, owner));
  MUST(cudaFreeAsync(rows, owner));
  MUST(cudaFreeAsync(plane, owner));
  MUST(cudaFreeAsync(volume, owner));
  MUST(cudaFreeAsync(argument, owner));
  MUST(cudaFreeAsync(inside, owner));
  MUST(cudaFreeAsync(other, owner));
  MUST(cudaFreeAsync(replayed, owner));
  finish();
}
