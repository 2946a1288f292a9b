// One child runs another program and one just exits. Neither is blamed for what the parent holds.
#include "case.h"

int main() {
  void* p;
  MUST(cudaMalloc(&p, 4096));
  if (fork() == 0) {
    execlp("true", "true", nullptr);
    _exit(0);
  }
  wait(nullptr);
  if (fork() == 0) std::exit(0);
  wait(nullptr);
  MUST(cudaFree(p));
}
