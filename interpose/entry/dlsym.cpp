// dlsym and dlvsym. glibc answers RTLD_NEXT and RTLD_DEFAULT from its caller's place, so each is a stub that asks a
// router where to go and then jumps there, leaving the return address as it was.
#include <dlfcn.h>

#include "interpose/adapters/cupy.h"
#include "interpose/adapters/kokkos.h"
#include "interpose/adapters/nvtx.h"
#include "interpose/hooks/row.h"
#include "interpose/loader/lookup.h"
#include "interpose/loader/namesakes.h"
#include "interpose/recorder/options.h"

namespace gpuleak::entry {
namespace {

constinit loader::NextDefinition<void*(void*, const char*)> next_dlsym("dlsym");
constinit loader::NextDefinition<void*(void*, const char*, const char*)> next_dlvsym("dlvsym");

bool is_particular(void* handle) { return handle != RTLD_DEFAULT && handle != RTLD_NEXT; }

// Our export stands for a function only where a real one exists.
void* behind_export(hooks::Row& row, const void* caller) {
  const char* name = row.name.text;
  if (void* real = loader::definition_for(caller, name)) return hooks::wrap(row, real);
  return loader::libc_dlsym(RTLD_NEXT, name);  // it fails, and leaves dlerror its message
}

void* hook_answer(hooks::Row& row, void* found, const void* caller) {
  if (found == nullptr) return nullptr;
  const int error = errno;
  if (found == hooks::export_of(row)) {
    found = behind_export(row, caller);
  } else if (!loader::precedes_us(found)) {  // an earlier wrapper reaches us by itself
    found = hooks::wrap(row, found);
  }
  errno = error;
  return found;
}

void* hooked_dlsym(void* handle, const char* name) {
  const void* caller = __builtin_return_address(0);
  hooks::Row& row = *hooks::find_row(name);
  return hook_answer(row, handle == RTLD_NEXT ? hooks::export_of(row) : next_dlsym.get()(handle, name), caller);
}

void* hooked_dlvsym(void* handle, const char* name, const char* version) {
  const void* caller = __builtin_return_address(0);
  hooks::Row& row = *hooks::find_row(name);
  return hook_answer(row, next_dlvsym.get()(handle, name, version), caller);
}

// UCX patches the munmap that it is given, and must get libc's, which every path ends in.
void* libc_munmap(void* /*handle*/, const char* name) { return loader::next_startup_definition(name); }

void* kokkos_listener(void* tool, const char* name) {
  return adapters::listen_before_kokkos_tool(next_dlsym.get()(tool, name));
}

void* nvtx_listener(void* tool, const char* name) {
  void* entry = next_dlsym.get()(tool, name);
  if (entry == nullptr) dlerror();
  return adapters::listen_before_nvtx_tool(entry);
}

void* our_dlsym(void* /*handle*/, const char* /*name*/, const char* /*version*/) {
  return reinterpret_cast<void*>(&dlsym);
}

// A later wrapper that asks for what follows it must get just that: its calls have been through our hook.
bool must_pass_through(void* handle, const char* name, const void* caller) {
  if (handle != RTLD_NEXT || loader::next_from_caller_is_ours(caller, name)) return false;
  return loader::precedes_us(caller) || loader::defines(caller, name);
}

}  // namespace

extern "C" [[gnu::used]] void* gpuleak_route_dlsym(void* handle, const char* name, const void* caller) {
  if (name == nullptr) return reinterpret_cast<void*>(next_dlsym.get());
  // A program is about to call into what it has loaded.
  bool looks_into_pools = false;
  if (is_particular(handle) && !recorder::this_thread.busy) {
    recorder::shielded(nullptr, [&] {
      const loader::Generation now = loader::generation();
      loader::restore_namesakes(now);
      hooks::separate_library_releases(now);
      const bool is_import = loader::starts_with(name, "PyInit_");
      looks_into_pools =
          (is_import || loader::compare(name, adapters::kNvtxExtensionEntry) == 0) && recorder::options().pools;
      if (is_import && looks_into_pools) adapters::follow_cupy();
    });
  }
  if (looks_into_pools && loader::compare(name, adapters::kNvtxExtensionEntry) == 0)
    return reinterpret_cast<void*>(nvtx_listener);
  if (hooks::find_row(name) != nullptr && !must_pass_through(handle, name, caller))
    return reinterpret_cast<void*>(hooked_dlsym);
  if (is_particular(handle) && loader::compare(name, adapters::kKokkosAllocation) == 0)
    return reinterpret_cast<void*>(kokkos_listener);
  const bool wants_munmap = handle == RTLD_DEFAULT && loader::compare(name, "munmap") == 0;
  return wants_munmap ? reinterpret_cast<void*>(libc_munmap) : reinterpret_cast<void*>(next_dlsym.get());
}

extern "C" [[gnu::used]] void* gpuleak_route_dlvsym(void* handle, const char* name, const void* caller) {
  if (name == nullptr) return reinterpret_cast<void*>(next_dlvsym.get());
  if (hooks::find_row(name) != nullptr && !must_pass_through(handle, name, caller))
    return reinterpret_cast<void*>(hooked_dlvsym);
  // This is how an earlier wrapper of dlsym finds the next, and the version would lead it past us.
  const bool wants_dlsym =
      loader::compare(name, "dlsym") == 0 && loader::precedes_us(caller) && loader::defines(caller, "dlsym");
  return wants_dlsym ? reinterpret_cast<void*>(our_dlsym) : reinterpret_cast<void*>(next_dlvsym.get());
}

}  // namespace gpuleak::entry

#if defined(__x86_64__)
#define GPULEAK_ROUTE(router)                                                      \
  "endbr64\n"                                                                      \
  ".irp saved, rdi, rsi, rdx\n push %\\saved\n .cfi_adjust_cfa_offset 8\n .endr\n" \
  "mov 24(%rsp), %rdx\n"                                                           \
  "call " router                                                                   \
  "\n"                                                                             \
  ".irp saved, rdx, rsi, rdi\n pop %\\saved\n .cfi_adjust_cfa_offset -8\n .endr\n" \
  "jmp *%rax\n"
#else
#define GPULEAK_ROUTE(router)                          \
  "stp x0, x1, [sp, #-32]!\n .cfi_def_cfa_offset 32\n" \
  "stp x2, x30, [sp, #16]\n .cfi_offset x30, -8\n"     \
  "mov x2, x30\n"                                      \
  "bl " router                                         \
  "\n"                                                 \
  "mov x16, x0\n"                                      \
  "ldp x2, x30, [sp, #16]\n .cfi_restore x30\n"        \
  "ldp x0, x1, [sp], #32\n .cfi_def_cfa_offset 0\n"    \
  "br x16\n"
#endif

#define GPULEAK_ROUTED(name)                                                                             \
  ".pushsection .text\n .balign 16\n .globl " name "\n .type " name ", %function\n" name                 \
  ":\n .cfi_startproc\n" GPULEAK_ROUTE("gpuleak_route_" name) ".cfi_endproc\n .size " name ", . - " name \
                                                              "\n .popsection\n"

asm(GPULEAK_ROUTED("dlsym") GPULEAK_ROUTED("dlvsym"));
