// Lets ThreadSanitizer's runtime and an instrumented preload share a process. It is linked with --wrap, and is not
// instrumented itself.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

void* __real_dlsym(void* handle, const char* name);
void* __real_dlvsym(void* handle, const char* name, const char* version);
pid_t __real_fork(void);
int __backtrace(void** frames, int size);

static int has_started;
static int (*hooked_munmap)(void*, size_t);

__attribute__((constructor)) static void start(void) {
  has_started = 1;
  hooked_munmap = __real_dlsym(RTLD_NEXT, "munmap");
  // The sanitizer's symboliser is another program, which could not load this preload.
  unsetenv("LD_PRELOAD");
}

// The sanitizer calls these two as it starts, when no instrumented code can run yet. Those calls go straight to the C
// library, which has the functions at a known distance from dlerror.
void* __wrap_dlsym(void* handle, const char* name) {
  __typeof__(&__real_dlsym) original = (void*)((char*)&dlerror + DISTANCE_TO_dlsym);
  return (has_started ? __real_dlsym : original)(handle, name);
}

void* __wrap_dlvsym(void* handle, const char* name, const char* version) {
  __typeof__(&__real_dlvsym) original = (void*)((char*)&dlerror + DISTANCE_TO_dlvsym);
  return (has_started ? __real_dlvsym : original)(handle, name, version);
}

// To name the frames of a race, even a suppressed one, the sanitizer stops every thread and lists the modules. A thread
// that it has stopped may hold the loader's lock, so this does without, unless the program says that it cannot.
extern __attribute__((weak)) const int unloads_libraries;
__typeof__(dl_iterate_phdr) __real_dl_iterate_phdr;

int __wrap_dl_iterate_phdr(int (*visit)(struct dl_phdr_info*, size_t, void*), void* data) {
  if (&unloads_libraries != NULL) return __real_dl_iterate_phdr(visit, data);
  int result = 0;
  for (const struct link_map* map = _r_debug.r_map; map != NULL && result == 0; map = map->l_next) {
    const ElfW(Ehdr)* header = (const void*)map->l_addr;
    struct dl_phdr_info module = {map->l_addr, map->l_name, (const void*)(map->l_addr + header->e_phoff),
                                  header->e_phnum};
    result = visit(&module, sizeof module, data);
  }
  return result;
}

// libunwind unmaps a thread's cache after the sanitizer has forgotten the thread. So only the program's own calls
// reach the hook.
int munmap(void* address, size_t size) { return (int)syscall(SYS_munmap, address, size); }
int __wrap_munmap(void* address, size_t size) { return hooked_munmap(address, size); }

// The sanitizer's version would add a frame to each stack.
int backtrace(void** frames, int size) { __attribute__((musttail)) return __backtrace(frames, size); }

// The sanitizer stops every other thread during fork and checks nothing meanwhile, so handlers that the C library ran
// would go unchecked, and could wait for ever. They are run around it instead.
enum { kMaxHandlers = 32 };
static struct Handlers { void (*before)(void), (*in_parent)(void), (*in_child)(void); } handlers[kMaxHandlers];
static _Atomic int handler_count;

int __register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void), void* module) {
  const int index = handler_count++;
  if (index >= kMaxHandlers) abort();
  handlers[index] = (struct Handlers){before, in_parent, in_child};
  return 0;
}

pid_t __wrap_fork(void) {
  const int count = handler_count;
  for (int index = count - 1; index >= 0; --index) {
    if (handlers[index].before) handlers[index].before();
  }
  const pid_t child = __real_fork();
  for (int index = 0; index < count; ++index) {
    void (*after)(void) = child == 0 ? handlers[index].in_child : handlers[index].in_parent;
    if (after) after();
  }
  return child;
}
