// Short-lived threads meet new and known stacks, while another loads and unloads a library.
#include <dlfcn.h>

#include "work.h"

// For sanitizer_support.c.
extern "C" const int unloads_libraries = 1;

// Each value of `path` gives another stack.
[[gnu::noinline]] void descend(unsigned path) {
  if (path <= 1) return use_memory();
  if (path % 2 == 0) {
    descend(path / 2);
    getpid();
  } else {
    descend(path / 2);
    getppid();
  }
}

void use_library() {
  void* library = dlopen("libcufft.so", RTLD_NOW);
  MUST(library == nullptr);
  int plan;
  MUST(reinterpret_cast<int (*)(int*)>(dlsym(library, "cufftCreate"))(&plan));
  MUST(reinterpret_cast<int (*)(int)>(dlsym(library, "cufftDestroy"))(plan));
}

void load_and_unload() {
  void* library = dlopen("libnccl.so", RTLD_NOW);
  MUST(library == nullptr || dlsym(library, "ncclCommDestroy") == nullptr || dlclose(library));
}

int main() {
  on_threads(4, [](int index) {
    for (int round = 0; round < 10; ++round) {
      if (index == 0) load_and_unload();
      on_threads(2, [&](int) {
        use_library();
        for (unsigned path = 0; path < 20; ++path) descend(round * 20 + path);
        for (int again = 0; again < 50; ++again) descend(5);
      });
    }
  });
  LOSE_MEMORY();  // expect: leak device-memory bytes=1000
}
