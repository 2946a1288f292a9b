// Stale words in a kernel's struct that give no reason to think that the kernel reads them.
#include "../case.h"

#include "kernels.h"
#include "order_case.h"

int main() {
  const Fixture fixture;
  const Kernels kernels;
  char* p = device_block();
  const Batch both{2, {spare, p}}, first_only{1, {spare, p}}, odd{2, {spare, reinterpret_cast<void*>(12345)}};

  LAUNCH(kernels.clamp, user, odd);
  for (int step = 0; step < 40; ++step) {
    LAUNCH(kernels.shift, user, both);
    LAUNCH(kernels.gather, user, both, 2);
    LAUNCH(kernels.blend, user, both, true);
    LAUNCH(kernels.clamp, user, both);
  }
  MUST(cudaFree(p));

  LAUNCH(kernels.scale, user, both);         // the kernel's first launch
  LAUNCH(kernels.shift, user, first_only);   // a count inside the struct has dropped
  LAUNCH(kernels.gather, user, both, 1);     // a count beside it has dropped
  LAUNCH(kernels.blend, user, both, false);  // a flag has dropped
  LAUNCH(kernels.clamp, user, both);         // the word once held something that was no pointer
}
