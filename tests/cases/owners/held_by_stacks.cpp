// The program calls exit while main and a sleeping thread still have their buffers. Under qemu the kernel knows only
// the emulator's stack pointer, so the thread's is unknown.
// only: native
#include "../case.h"

#include <atomic>
#include <thread>

std::atomic<bool> ready;

void serve() {
  void* buffer;
  MUST(cudaMalloc(&buffer, MiB));  // expect: leak reach=referenced held_by=local
  ready = true;
  pause();
  MUST(cudaFree(buffer));
}

[[gnu::noinline]] void stop_if(bool done) {
  if (done) std::exit(0);
}

int main() {
  void* buffer;
  MUST(cudaMalloc(&buffer, MiB));  // expect: leak reach=referenced held_by=local
  std::thread(serve).detach();
  while (!ready) usleep(1000);
  stop_if(ready);
  MUST(cudaFree(buffer));
}
