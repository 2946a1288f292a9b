// Hears NVTX's memory annotations, as an NVTX tool. A profiler of the user's is loaded as ever, and hears it all.
#pragma once

namespace gpuleak::adapters {

constexpr const char* kNvtxToolVariable = "NVTX_INJECTION64_PATH";
constexpr const char* kNvtxExtensionEntry = "InitializeInjectionNvtxExtension";

// What to answer when that variable is not set: this library, if pools are looked into. Otherwise null.
char* nvtx_tool();

// What to hand out for a tool's function of that name, which is null if the tool has none.
void* listen_before_nvtx_tool(void* entry);

}  // namespace gpuleak::adapters
