// The pool's memory stays too, which is part of the same fault.
// env: GPULEAK_POOLS=1
#include "pool_case.h"

int main() {
  Pool pool(device_block(MiB));
  pool.take();  // expect: leak pool-piece bytes=4096
}
