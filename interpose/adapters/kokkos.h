// Names each View's memory by its label, as a Kokkos tool. A tool of the user's is loaded as ever, and hears it all.
#pragma once

namespace gpuleak::adapters {

constexpr const char* kKokkosToolsVariable = "KOKKOS_TOOLS_LIBS";
constexpr const char* kKokkosAllocation = "kokkosp_allocate_data";

// What to answer when `caller` asks for that variable and it is not set: this library, if the caller is a Kokkos that
// can load tools and has none. Otherwise null.
char* kokkos_tool_for(const void* caller);

// What to hand out for a tool's function of that name, which is null if the tool has none.
void* listen_before_kokkos_tool(void* function);

}  // namespace gpuleak::adapters
