/* Optional help for gpuleak from the program that it checks. C99 or C++; there is nothing to link.
 * Without the preload every function does nothing and returns zero. */
#ifndef GPULEAK_H
#define GPULEAK_H

#include <stddef.h>
#include <stdint.h>

typedef uint64_t gpuleak_checkpoint_t;

typedef struct gpuleak_usage {
  uint64_t count;
  uint64_t bytes;
} gpuleak_usage;

/* Both fields of a gpuleak_usage have this value if gpuleak cannot tell, so that a check for zero fails. */
#define GPULEAK_UNKNOWN UINT64_MAX

/* What the preload exports under the name gpuleak_functions_v1. Use the functions below instead. */
typedef struct gpuleak_functions {
  int (*keep)(uint64_t resource);
  void (*keep_scope)(int change);
  int (*name)(uint64_t resource, const char* name);
  gpuleak_checkpoint_t (*checkpoint)(void);
  gpuleak_usage (*held_since)(gpuleak_checkpoint_t checkpoint);
  size_t (*describe_since)(gpuleak_checkpoint_t checkpoint, char* text, size_t size);
} gpuleak_functions;

/* The same for gpuleak_scope_functions_v1, which gpuleak 0.1.0 lacks. */
typedef struct gpuleak_scope_functions {
  void (*begin)(const char* name);
  void (*end)(int failed);
} gpuleak_scope_functions;

/* The same for gpuleak_work_functions_v1, which gpuleak 0.1.0 lacks. */
typedef struct gpuleak_work_functions {
  void (*pool_alloc)(const char* pool, uint64_t piece, uint64_t bytes);
  void (*pool_free)(const char* pool, uint64_t piece);
  void (*step)(void);
} gpuleak_work_functions;

#if defined(__linux__) && defined(__GNUC__) && !defined(GPULEAK_DISABLE)
/* Weak, so that a glibc older than 2.34 does not ask for -ldl. */
static void* gpuleak_dlsym(void* handle, const char* name) __attribute__((weakref("dlsym")));
static char* gpuleak_dlerror(void) __attribute__((weakref("dlerror")));

static inline const void* gpuleak_look_up(const char* name, void** cached) {
  static char absent;
  void* found = __atomic_load_n(cached, __ATOMIC_RELAXED);
  if (!found) {
    void* (*volatile look_up)(void*, const char*) = gpuleak_dlsym;
    if (look_up) found = look_up(NULL, name);
    if (look_up && !found) gpuleak_dlerror();
    if (!found) found = &absent;
    __atomic_store_n(cached, found, __ATOMIC_RELAXED);
  }
  return found == &absent ? NULL : found;
}

static inline const gpuleak_functions* gpuleak_preload(void) {
  static void* cached;
  return (const gpuleak_functions*)gpuleak_look_up("gpuleak_functions_v1", &cached);
}

static inline const gpuleak_scope_functions* gpuleak_scopes(void) {
  static void* cached;
  return (const gpuleak_scope_functions*)gpuleak_look_up("gpuleak_scope_functions_v1", &cached);
}

static inline const gpuleak_work_functions* gpuleak_work(void) {
  static void* cached;
  return (const gpuleak_work_functions*)gpuleak_look_up("gpuleak_work_functions_v1", &cached);
}

/* After a call, so that it is no tail call and its caller stays on the stack. */
static inline void gpuleak_keep_frame(void) { __asm__ __volatile__(""); }
#else
static inline const gpuleak_work_functions* gpuleak_work(void) { return NULL; }
static inline void gpuleak_keep_frame(void) {}
static inline const gpuleak_functions* gpuleak_preload(void) { return NULL; }
static inline const gpuleak_scope_functions* gpuleak_scopes(void) { return NULL; }
#endif

/* 1 under the preload. */
static inline int gpuleak_is_active(void) { return gpuleak_preload() != NULL; }

/* Marks a resource as held on purpose, so that it is no leak. Pass its pointer or handle; cast an integer handle such
 * as a CUdeviceptr to void*. Returns 1 if gpuleak knew the resource. */
static inline int gpuleak_keep(const void* resource) {
  return gpuleak_is_active() ? gpuleak_preload()->keep((uintptr_t)resource) : 0;
}

/* All that this thread acquires between these two calls is held on purpose. Pairs may nest. */
static inline void gpuleak_keep_begin(void) {
  if (gpuleak_is_active()) gpuleak_preload()->keep_scope(1);
}
static inline void gpuleak_keep_end(void) {
  if (gpuleak_is_active()) gpuleak_preload()->keep_scope(-1);
}

/* Gives a resource a name for reports. The text is copied. Returns 1 if gpuleak knew the resource. */
static inline int gpuleak_name(const void* resource, const char* name) {
  return gpuleak_is_active() ? gpuleak_preload()->name((uintptr_t)resource, name) : 0;
}

/* Findings name the scope in which they happened as their test, also those of threads that have none of their own.
 * The text is copied. Pairs may nest, and are then named OUTER/INNER. The leaks of a scope that did not fail stay
 * errors when the program ends with a failure status. */
static inline void gpuleak_scope_begin(const char* name) {
  if (gpuleak_scopes()) gpuleak_scopes()->begin(name);
}
static inline void gpuleak_scope_end(int failed) {
  if (gpuleak_scopes()) gpuleak_scopes()->end(failed);
}

/* For a pool's own code, under --pools: call the first once it has chosen a piece of its CUDA memory, and the second
 * after its own last work on that piece, before it can be handed out again. `pool` names the pool. One that takes its
 * memory from another needs a name of its own. */
static inline void gpuleak_pool_alloc(const char* pool, const void* piece, size_t bytes) {
  if (gpuleak_work()) gpuleak_work()->pool_alloc(pool, (uintptr_t)piece, bytes);
  gpuleak_keep_frame();
}
static inline void gpuleak_pool_free(const char* pool, const void* piece) {
  if (gpuleak_work()) gpuleak_work()->pool_free(pool, (uintptr_t)piece);
  gpuleak_keep_frame();
}

/* Marks the end of a step, request or iteration. Growth is then measured in these, and what came before is set-up. */
static inline void gpuleak_step(void) {
  if (gpuleak_work()) gpuleak_work()->step();
}

static inline gpuleak_checkpoint_t gpuleak_checkpoint(void) {
  return gpuleak_is_active() ? gpuleak_preload()->checkpoint() : 0;
}

/* What any thread has acquired since the checkpoint and not released, also if a reset has swept it away. Left out is
 * what a report would not call a leak: kept resources, what known libraries hold for themselves, and the like. */
static inline gpuleak_usage gpuleak_held_since(gpuleak_checkpoint_t checkpoint) {
  const gpuleak_usage nothing = {0, 0};
  return gpuleak_is_active() ? gpuleak_preload()->held_since(checkpoint) : nothing;
}

/* The same as text, one line for each group of like resources. Like snprintf, it ends `text` with a null and returns
 * the length that the whole text has. */
static inline size_t gpuleak_describe_since(gpuleak_checkpoint_t checkpoint, char* text, size_t size) {
  if (size != 0) text[0] = '\0';
  return gpuleak_is_active() ? gpuleak_preload()->describe_since(checkpoint, text, size) : 0;
}

#ifdef __cplusplus
/* gpuleak_keep_begin and gpuleak_keep_end for a C++ scope. */
class gpuleak_keep_scope {
 public:
  gpuleak_keep_scope() : preload_(gpuleak_preload()) {
    if (preload_) preload_->keep_scope(1);
  }
  ~gpuleak_keep_scope() {
    if (preload_) preload_->keep_scope(-1);
  }
  gpuleak_keep_scope(const gpuleak_keep_scope&) = delete;
  gpuleak_keep_scope& operator=(const gpuleak_keep_scope&) = delete;

 private:
  const gpuleak_functions* preload_;
};
#endif

#endif
