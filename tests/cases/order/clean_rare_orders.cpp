// Correct code that few programs have, and that looks like a fault of order.
#include "../case.h"

#include <thread>

#include "kernels.h"
#include "order_case.h"

void launch_one_exec_in_two_streams() {
  char* p = pool_block();
  cudaGraphExec_t exec = instantiated(captured([&] { MUST(cudaMemsetAsync(p, 0, kBytes, user)); }));
  MUST(cudaGraphLaunch(exec, user) || cudaGraphLaunch(exec, owner) || cudaFreeAsync(p, owner));
  finish();
}

void record_anew_during_a_wait() {
  char* p = pending_on(user);
  MUST(cudaEventRecord(done, user));
  std::thread other([] {
    usleep(500000);
    MUST(cudaEventRecord(done, owner));
    let_go();
  });
  MUST(cudaEventSynchronize(done));
  other.join();
  MUST(cudaFree(p));
}

void count_from_one(const Kernels& kernels) {
  char *earlier = device_block(), *array = device_block();
  MUST(cudaFree(earlier));
  LAUNCH(kernels.fill, user, array - sizeof(double));
  MUST(cudaFree(array));
}

void protect_a_source_while_it_is_copied() {
  char* source;
  MUST(cudaMallocHost(&source, 2 * MiB));
  MUST(cudaMemcpyAsync(spare, source, kBytes, kUp, user) || mprotect(source, 2 * MiB, PROT_NONE));
  MUST(cudaStreamSynchronize(user) || mprotect(source, 2 * MiB, PROT_READ | PROT_WRITE));
  MUST(cudaFreeHost(source));
}

void free_the_first_block_of_a_registered_page() {
  void* neighbour = std::aligned_alloc(sysconf(_SC_PAGESIZE), 64);
  void* const volatile page = neighbour;
  MUST(cudaHostRegister(page, sysconf(_SC_PAGESIZE), 0));
  std::free(neighbour);
  MUST(cudaHostUnregister(page));
}

void wait_by_a_copy_to_a_pool_on_the_host() {
  cudaMemPool_t pool;
  cudaMemPoolProps props = pool_on_device_0();
  const cudaMemAccessDesc access{props.location, cudaMemAccessFlagsProtReadWrite};
  props.location.type = cudaMemLocationTypeHostNuma;
  char *on_host, *p = pool_block();
  MUST(cudaMemPoolCreate(&pool, &props) || cudaMemPoolSetAccess(pool, &access, 1));
  MUST(cudaMallocFromPoolAsync(&on_host, kBytes, pool, nullptr));
  MUST(cudaMemcpy(on_host, p, kBytes, cudaMemcpyDefault));
  MUST(cudaFree(p) || cudaFree(on_host) || cudaMemPoolDestroy(pool));
}

int main() {
  const Fixture fixture;
  const Kernels kernels;
  launch_one_exec_in_two_streams();
  record_anew_during_a_wait();
  count_from_one(kernels);
  wait_by_a_copy_to_a_pool_on_the_host();
  protect_a_source_while_it_is_copied();
  free_the_first_block_of_a_registered_page();
}
